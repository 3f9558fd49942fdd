"""The virtual room. `renderer` makes its sound, and `experiments` makes seeded scenes."""

from bssgui.scenes.files import DEMOS, load_scene, save_scene, scene_from_json, scene_to_json
from bssgui.scenes.scene import Move, Scene, Source, TrueTurn

__all__ = [
    "DEMOS",
    "Move",
    "Scene",
    "Source",
    "TrueTurn",
    "load_scene",
    "save_scene",
    "scene_from_json",
    "scene_to_json",
]
