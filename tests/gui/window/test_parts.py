"""The parts that need no engine."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile as sf
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QImage

from bssgui.arrays import circle, write_geometry
from bssgui.cli.main import main
from bssgui.gui import opening, theme
from bssgui.gui.plots.colours import to_levels
from bssgui.gui.plots.export import save_figure
from bssgui.gui.plots.polar import Curve, PolarPlot
from bssgui.gui.settings_form import SettingsForm
from bssgui.separation.methods import METHODS
from bssgui.separation.settings import OPTIONS, Settings
from bssgui.ticks import clock, ticks


@pytest.fixture
def form(qtbot):
    form = SettingsForm()
    qtbot.addWidget(form)
    form.show()
    return form


@pytest.mark.parametrize("published", [False, True])
def test_the_form_shows_exactly_the_settings_that_apply(form, published):
    for method in METHODS:
        settings = Settings(method, published)
        form.show_settings(settings)
        shown = {name for name, editor in form.editors.items() if editor.isVisible()}
        assert shown == {name for name in OPTIONS if settings.applies(name)} - {"array"}
    for name, editor in form.editors.items():
        assert ("project's own" in editor.accessibleDescription()) == OPTIONS[name].addition


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [("forget", " 0,98", 0.98), ("mics", "2-4", (1, 2, 3)), ("reference_mic", "2", 1), ("fft", " ", None)],
)
def test_the_form_reads_what_people_type_and_counts_from_one(qtbot, form, name, typed, value):
    form.show_settings(Settings())
    field = form.editors[name]
    field.selectAll()
    qtbot.keyClicks(field, typed)
    with qtbot.waitSignal(form.edited) as edit:
        qtbot.keyClick(field, Qt.Key.Key_Return)
    assert edit.args == [{name: value}]
    form.show_settings(replace(Settings(), **edit.args[0]))
    assert field.text() == typed.strip().replace(",", ".")


def test_figures_are_on_white_and_svg_holds_no_bitmap(qtbot, tmp_path):
    theme.apply("dark")
    plot = PolarPlot()
    qtbot.addWidget(plot)
    plot.resize(320, 320)
    plot.show_curves([Curve(np.zeros(90), 1, strong=True)], {1: 90})
    save_figure(plot, tmp_path / "figure.png")
    save_figure(plot, tmp_path / "figure.svg")

    image = QImage(str(tmp_path / "figure.png"))
    assert image.width() == 1000 and image.pixelColor(0, 0) == QColor("white")
    badge = plot.point(90, plot.radius - 2) * (1000 / 320)
    assert badge.y() < 500  # 90° is up
    assert image.pixelColor(round(badge.x()) + 20, round(badge.y())) == theme.PAPER.source(1)
    drawing = ElementTree.parse(tmp_path / "figure.svg")
    assert "270°" in {text.text for text in drawing.iterfind(".//{*}text")}
    assert drawing.find(".//{*}image") is None
    assert plot.grab().toImage().pixelColor(0, 0) == QColor(theme.DARK.panel)


@pytest.mark.parametrize("look", [theme.LIGHT, theme.DARK])
def test_text_and_sources_stand_out_from_the_panel(look):
    def luminance(colour):
        rgb = np.array(QColor(colour).getRgbF()[:3])
        return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)

    def contrast(colour):
        dark, light = sorted(map(luminance, (colour, look.panel)))
        return (light + 0.05) / (dark + 0.05)

    assert min(map(contrast, (look.text, look.muted, look.warning, look.danger))) >= 4.5  # WCAG AA
    assert min(map(contrast, look.sources)) >= 3


def test_levels_are_clipped_and_nan_is_the_floor():
    assert to_levels(np.array([np.nan, -np.inf, -50, np.inf]), -100, 0).tolist() == [0, 0, 127, 255]


@given(st.floats(-1e3, 1e3), st.floats(0.1, 1e4), st.integers(2, 20))
def test_ticks_are_few_and_within_the_span(low, width, most):
    values = ticks((low, low + width), most)
    assert len(values) <= most + 1
    assert all(low - 1e-4 <= value <= low + width + 1e-4 for value in values)


def test_the_clock_carries():
    assert [clock(59.96, 1), clock(65.3, 1), clock(3600)] == ["1:00.0", "1:05.3", "60:00"]


def test_a_geometry_beside_the_audio_is_used_only_if_it_fits(tmp_path):
    sf.write(tmp_path / "mixture.wav", np.zeros((99, 3)), 16000)
    for mics, expected in ((3, 3), (4, 0)):
        write_geometry(circle(mics, 0.1), tmp_path / "array.csv")
        assert (
            len(opening.read_paths([tmp_path / "mixture.wav"], Settings()).settings.array or ()) == expected
        )


def test_of_too_many_channels_the_first_are_used(tmp_path):
    sf.write(tmp_path / "wide.wav", np.zeros((99, 32)), 16000)
    session = opening.playable(opening.read_paths([tmp_path / "wide.wav"], Settings()))
    assert session.settings.mics == tuple(range(16))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.wav"], "does not exist"),
        (["FILE", "--sources", "4"], "4 sources"),
        (["FILE", "--moved", "99:1"], "moved"),
        (["FILE", "--demo"], "not both"),
        (["--moved", "1:1"], "--moved"),
    ],
)
def test_the_command_refuses_bad_input_before_any_window_opens(recording, capsys, words, cause):
    assert main([str(recording) if word == "FILE" else word for word in words]) == 1
    assert cause in capsys.readouterr().err
