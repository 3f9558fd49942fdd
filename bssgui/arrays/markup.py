"""Microphone positions in Acoular's and HARK's XML."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from bssgui.errors import InputError


def read_positions(data: bytes) -> list[list[str]]:
    """Each microphone's x, y and z as they are written, in channel order."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"it is not well-formed XML: {error}") from error
    if _all(root, "positions"):
        mics = _hark(root)
    elif _all(root, "hark_config"):  # HARKTOOL 4
        mics = [_fields(place) for mic in _all(root, "mic") for place in _all(mic, "position")]
    else:
        mics = [_fields(mic) for mic in _all(root, "pos")]
    if not mics:
        raise InputError("it is not an Acoular or HARK geometry: it has no <pos> or <position> elements")
    return [[mic.get("x", ""), mic.get("y", ""), mic.get("z", "0")] for mic in mics]


def _hark(root: Element) -> list[dict[str, str]]:
    lists = {_fields(positions).get("type", "").lower(): positions for positions in _all(root, "positions")}
    if "microphone" not in lists:
        raise InputError(
            f'it holds HARK positions of type "{next(iter(lists))}", such as those of sound sources: '
            'open the file of type "microphone"'
        )
    coordinates = _fields(lists["microphone"]).get("coordinate", "cartesian")
    if coordinates.lower() != "cartesian":
        raise InputError(f'its coordinates are "{coordinates}": save them from HARKTOOL as cartesian')
    mics = [_fields(mic) for mic in _all(lists["microphone"], "position")]
    try:
        by_id = {int(mic.get("id", index)): mic for index, mic in enumerate(mics)}
    except ValueError:
        raise InputError("each position's id must be a whole number") from None
    if len(by_id) < len(mics):
        raise InputError("two positions have the same id")
    return [by_id[number] for number in sorted(by_id)]


def _all(element: Element, tag: str) -> list[Element]:
    return [inner for inner in element.iter() if _tag(inner) == tag]


def _fields(element: Element) -> dict[str, str]:
    """Its attributes, and the text of its children, by their names in lower case."""
    children = {_tag(child): (child.text or "").strip() for child in element}
    return children | {name.lower(): value.strip() for name, value in element.items()}


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()
