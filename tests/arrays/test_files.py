from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.arrays import read_geometry
from bssgui.arrays.units import UnitError
from bssgui.errors import InputError

POINTS = ((0.032, 0, 0), (0, 0.0325, 0), (-0.032, 0, 0))
CSV = "x,y,z\n0.032,0,0\n0,0.0325,0\n-0.032,0,0\n"
ODAS = """# An array
mapping: { map: (2, 4, 3); }
general = {
    samplerate: { mu = 16000; sigma2 = 0.01; };
    mics = (
        { mu = ( +0.032, +0.000, +0.000 ); direction = ( +0.000, +0.000, +1.000 ); },
        # { mu = ( +0.500, +0.500, +0.000 ); },
        { mu: ( +0.000, +0.0325, +0.000 ) },
        { mu = ( -0.032, 0, 0 ); }
    );
};
"""
ACOULAR = """<?xml version="1.1" encoding="utf-8"?><MicArray name="three">
<!-- <pos x="1" y="1" z="1"/> -->
<pos Name="Point 9" x="\t0.032 " y="0" z="0"/><pos Name="Point 1" x="0" y="3.25e-2" z="0"/>
<pos x="-0.032" y="0"/></MicArray>
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("geometry")

    def read(content, suffix=".csv", unit=None):
        path = folder / f"array{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_geometry(path, unit)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "0.032,0\n0,0.0325\n-0.032,0",
        "\ufeffX;Y;Z\r\n0,032;0;0\r\n;;\r\n0;0,0325;0\r\n−0,032;0;0\r\n",
        '"x","y"\n"0,032","0"\n"0","0,0325"\n"-0,032","0"\n',
        "# x y z\n 3.2e-02   0  0\n0 .0325 0\n# spare: 1 1 1\n-0.032 0 0\n",
        "0,032 0,0\n0,0 0,0325\n-0,032 0,0\n",
        "Our array, 3 mics, 2024\n\nmic\ty (mm)\tx (mm)\n1\t0\t32\n2\t32.5\t0\n3\t0\t-32\nTotal\t32.5\t0\n",
        "Positions in centimetres\nx,y\n3.2,0\n0,3.25\n-3.2,0\n",
        "name, x_mm, y_mm\nfront, 32, 0\nleft, 0, 32.5\nback, -32, 0\n",
        "32 mm,0\n0,3.25cm\n-32mm,0\n",
        ",x,y,z\n0,0.032,0,0\n1,0,0.0325,0\n2,-0.032,0,0\n",
        "1,0.032,0,0\n2,0,0.0325,0\n3,-0.032,0,0\n",
        "Mic 1,0.032,0,0\nMic 2,0,0.0325,0\nMic 3,-0.032,0,0\n",
        ("Réseau\n" + CSV).encode("cp1252"),
    ],
)
def test_tables_as_people_save_them(read, content):
    assert read(content).points == POINTS


def test_odas_and_acoular(read):
    assert read(ODAS, ".cfg").points == read(ACOULAR, ".XML").points == POINTS
    assert read(ODAS, ".cfg").channels == (1, 3, 2)


def test_channels_count_from_one_unless_there_is_a_zero(read):
    assert read("x,y,channel\n0,0,2\n0.1,0,3").channels == (1, 2)
    assert read("x,y,channel\n0,0,1\n0.1,0,0").channels == (1, 0)


def test_numbers_that_are_plainly_not_metres_are_millimetres_or_need_their_unit(read):
    table = "32,0\n0,32.5\n-32,0\n"
    assert read(table).points == POINTS
    assert read(table).name == "array (read as millimetres)"
    assert read(table, unit="cm").aperture == 0.64
    assert read("x (m),y (m)\n" + table, unit="mm").aperture == 64
    with pytest.raises(UnitError, match=r"6\.4 m wide"):
        read("3.2,0\n0,3.25\n-3.2,0\n")


HARK = """<hark_xml version="1.3">
  <positions type="microphone" frame="0" coordinate="cartesian">
    <position x="0.0000" y="0.0325" z="0.0000" id="1" path="/dummy"/>
    <position x="0.0320" y="0.0000" z="0.0000" id="0" path="/dummy"/>
    <position x="-0.0320" y="0.0000" z="0.0000" id="2" path="/dummy"/>
  </positions>
</hark_xml>"""


def test_hark_files_give_their_microphones_in_order_of_id(read):
    assert read(HARK, ".xml").points == POINTS
    mics = "".join(f"<Mic><Position><X>{x}</X><Y>{y}</Y><Z>{z}</Z></Position></Mic>" for x, y, z in POINTS)
    assert read(f"<hark_config><Mics>{mics}</Mics></hark_config>", ".xml").points == POINTS


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        ("", ".csv", "no positions"),
        (CSV.replace("0.032,", "#DIV/0!,", 1), ".csv", "line 2: x"),
        (CSV.replace("0.0325", "O.0325"), ".csv", "line 3: y"),
        (CSV + "0.05\n", ".csv", "line 5: y"),
        ("1,0.032,0\n2,0,0.032\n3,-0.032,0", ".csv", "first column"),
        ("0.1,0,-0.1,0\n0,0.1,0,-0.1\n0,0,0,0", ".csv", "a row per microphone"),
        ("radius,angle\n0.1,0\n0.1,3.14", ".csv", "not angles"),
        ("# bssgui geometry version 2\n" + CSV, ".csv", "newer"),
        (CSV.encode("utf-16"), ".csv", "UTF-8"),
        ("".join(f"{mic / 999},0\n" for mic in range(1000)), ".csv", "not 1000"),
        ("0" * 200_000, ".csv", "line"),
        (CSV * 10_000, ".csv", "larger than"),
        (ODAS.replace("(2, 4, 3)", "(2, 4)"), ".cfg", "2 channels"),
        (ODAS[:-30], ".cfg", "not an ODAS"),
        ('@include "other.cfg"\n', ".cfg", "include"),
        ("<hark_xml/>", ".xml", "not an Acoular"),
        (HARK.replace("microphone", "TSP"), ".xml", "sound sources"),
        (HARK.replace("cartesian", "polar"), ".xml", "polar"),
        (HARK.replace('id="2"', 'id="1"'), ".xml", "same id"),
        (ACOULAR.replace('y="0" z', "z"), ".xml", "microphone 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_itself_and_the_cause(read, content, suffix, cause):
    with pytest.raises(InputError, match=f"array{suffix}: .*{cause}"):
        read(content, suffix)


@settings(max_examples=400)
@given(
    st.sampled_from([(CSV, ".csv"), (CSV[6:], ".csv"), (ODAS, ".cfg"), (ACOULAR, ".xml"), (HARK, ".xml")]),
    st.floats(0, 1),
    st.integers(0, 12),
    st.text('xyzem019.,;:=-+"#(){}<>\\ \t\n\r', max_size=8) | st.text(max_size=3),
)
def test_a_damaged_file_gives_a_geometry_or_a_message(read, sample, where, cut, junk):
    text, suffix = sample
    at = int(where * len(text))
    with suppress(InputError):
        assert len(read(text[:at] + junk + text[at + cut :], suffix)) >= 2
