"""Comparisons that are ready-made: the papers' experiments, and what to start with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.scenes import Scene, load_scene
from bssgui.scenes.experiments import arc_walk


@dataclass(frozen=True)
class Figure:
    """A paper's experiment, in this project's rooms."""

    menu: str
    scene: Callable[[], Scene]  # that the rooms are like
    groups: dict[str, str]  # each panel's title, and its variants
    rooms: int
    note: str
    oracle: bool = False
    sweep: str = ""


_CONVERGED = "published+quick-start+align"
FIGURES = {
    "poster": Figure(
        "The OSS poster's figure, over many rooms",
        partial(load_scene, "jump"),
        {
            "As published, from a cold start": "ip+published,iss+published,oss+published,fastoss+published",
            "From converged filters": f"ip+{_CONVERGED},iss+{_CONVERGED},fastoss+{_CONVERGED}",
        },
        rooms=12,
        note="From a cold start, the published filters have not converged by the jump. For converged "
        "filters, each method also gets this project's quick start and bin alignment, which are not in the "
        "poster. OSS and FastOSS give the same output. All are told who moves and when. The rooms are this "
        "project's, not the poster's.",
        oracle=True,
    ),
    "switching": Figure(
        "The switching CSV paper's figure, over many rooms",
        lambda: replace(arc_walk(0, rt60=0.2), title="One talker walks before a line array"),
        {"As published": "csv-batch+published,sw-csv-batch+published"},
        rooms=6,
        note="One talker walks among noises, before a line of 2 to 6 microphones. Both methods are as "
        "published, and learn from the whole file. The rooms are this project's, not the paper's.",
        sweep="mics=2,3,4,5,6",
    ),
}
REPRODUCTIONS = {  # the same methods in one demo, where every output can be seen and heard
    "poster": ("jump", f"ip+published,fastoss+published,ip+{_CONVERGED},fastoss+{_CONVERGED}"),
    "switching": (
        "walk",
        "csv-batch+published,sw-csv-batch+published,csv+no-postfilter,sw-csv+no-postfilter",
    ),
}


def reproduction(name: str) -> Session:
    """A demo with its paper's methods. The poster's are told who moves and when, as they were there."""
    demo, spellings = REPRODUCTIONS[name]
    return replace(
        scene_session(load_scene(demo)), variants=Variant.parse_list(spellings), oracle=FIGURES[name].oracle
    )


def scene_session(scene: Scene) -> Session:
    return unaimed(Session(scene=scene, settings=scene.settings()))


def unaimed(session: Session) -> Session:
    """A scene aims an extracting method at its talker, which in a comparison would be ground truth."""
    if session.scene and session.settings == session.scene.settings():
        return replace(session, settings=replace(session.settings, direction=None))
    return session


def with_variants(session: Session) -> Session:
    """A session that has none gets its own settings, beside the method with or without the additions."""
    if session.variants:
        return session
    own = Variant.between(session.shared, session.settings)
    if not session.settings.applies("published"):
        return replace(session, variants=(own, Variant("fastoss")))
    other = Variant(own.method, () if session.settings.published else (("published", True),))
    return replace(session, variants=(own, other))
