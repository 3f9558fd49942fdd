"""The virtual room. `renderer` makes its sound, and `experiments` makes seeded scenes."""

from bssgui.scenes.files import DEMOS, load_scene, save_scene, scene_from_json, scene_to_json
from bssgui.scenes.scene import Scene, Source, TrueMove, TrueTurn

__all__ = [
    "DEMOS",
    "Scene",
    "Source",
    "TrueMove",
    "TrueTurn",
    "load_scene",
    "save_scene",
    "scene_from_json",
    "scene_to_json",
]
