"""The parts that need no engine."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QColor

from bssgui.arrays import circle, write_geometry
from bssgui.cli.main import main
from bssgui.engine import opening
from bssgui.engine.comparison.track import FileTrack
from bssgui.gui import theme
from bssgui.gui.compare.pictures import _Picture, _Want
from bssgui.gui.plots.colours import to_levels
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


def test_as_published_turns_every_addition_off_and_one_can_be_ticked(qtbot, form):
    history = [Settings(detect=True, align=False, low_latency=True)]
    form.edited.connect(lambda changes: history.append(replace(history[-1], **changes)))

    def click(name):
        form.show_settings(history[-1])
        qtbot.mouseClick(form.editors[name], Qt.MouseButton.LeftButton, pos=QPoint(8, 10))
        return history[-1]

    assert click("published") == Settings(published=True)
    assert click("postfilter") == Settings(published=True, postfilter=True)
    assert click("published") == Settings()
    assert click("postfilter") == Settings(postfilter=False)
    assert click("postfilter") == Settings()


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


def test_the_picture_of_a_growing_file_ends_as_if_it_were_made_at_once(qapp, tmp_path):
    sound = 0.1 * np.random.default_rng(0).normal(size=10 * 8000)
    want = _Want(FileTrack((tmp_path / "a.wav",)), (0, 10), (-80, -20), 200, 50, 0)
    picture = None
    for seconds in (3, 7, 10):
        sf.write(tmp_path / "a.wav", sound[: seconds * 8000], 8000)
        picture = _Picture.make(replace(want, until=seconds), picture)
    assert picture.levels.all(1).any()
    assert np.array_equal(picture.levels, _Picture.make(picture.want).levels)


def test_the_clock_carries():
    assert [clock(59.96, 1), clock(65.3, 1), clock(3600)] == ["1:00.0", "1:05.3", "60:00"]


def test_a_geometry_beside_the_audio_is_used_only_if_it_fits(tmp_path):
    sf.write(tmp_path / "mixture.wav", np.zeros((99, 3)), 16000)
    for mics, expected in ((3, 3), (4, 0)):
        write_geometry(circle(mics, 0.1), tmp_path / "array.csv")
        assert (
            len(opening.open_paths([tmp_path / "mixture.wav"], Settings()).settings.array or ()) == expected
        )


def test_of_too_many_channels_the_first_are_used(tmp_path):
    sf.write(tmp_path / "wide.wav", np.zeros((99, 32)), 16000)
    session = opening.playable(opening.open_paths([tmp_path / "wide.wav"], Settings()))
    assert session.settings.mics == tuple(range(16))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.wav"], "does not exist"),
        (["FILE", "--reference-mic", "4"], "reference mic"),
        (["FILE", "--moved", "99:1"], "moved"),
        (["FILE", "--demo"], "not both"),
        (["--moved", "1:1"], "--moved"),
    ],
)
def test_the_command_refuses_bad_input_before_any_window_opens(recording, capsys, words, cause):
    assert main([str(recording) if word == "FILE" else word for word in words]) == 1
    assert cause in capsys.readouterr().err
