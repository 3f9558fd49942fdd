"""Comparisons that are ready-made: the papers' experiments, and what to start with."""

from __future__ import annotations

from dataclasses import replace

from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.scenes import load_scene

REPRODUCTIONS = {
    "poster": ("jump", "ip+published iss+published oss+published fastoss+published"),
    "switching": (
        "walk",
        "csv-batch+published sw-csv-batch+published csv+no-postfilter sw-csv+no-postfilter",
    ),
}


def reproduction(figure: str) -> Session:
    """A demo with its paper's methods. The poster's are told who moves and when, as they were there."""
    demo, spellings = REPRODUCTIONS[figure]
    variants = tuple(map(Variant.parse, spellings.split()))
    return replace(scene_session(demo), variants=variants, oracle=figure == "poster")


def scene_session(name_or_path: str) -> Session:
    """No method is aimed, since the direction would be ground truth."""
    scene = load_scene(name_or_path)
    return Session(scene=scene, settings=replace(scene.settings(), direction=None))


def with_variants(session: Session) -> Session:
    """A session that has none gets its own settings, and its method with or without the additions."""
    if session.variants:
        return session
    own = Variant.between(session.shared, session.settings)
    other = Variant(own.method, () if session.settings.published else (("published", True),))
    return replace(session, variants=(own, other))
