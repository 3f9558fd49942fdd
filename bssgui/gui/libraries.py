"""Say which system libraries Qt lacks on Linux. Qt itself names the wrong one, or only the first."""

import ctypes
import sys

# Each library, and Debian's package of it.
BASIC = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libdbus-1.so.3": "libdbus-1-3",
}
FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def advice() -> str:
    """What to install, or nothing if they are all there."""
    needed = BASIC | FOR_X11 if sys.platform == "linux" else {}
    missing = [name for name in needed if not _loads(name)]
    if not missing:
        return ""
    return (
        f"the window needs {', '.join(missing)}. On Debian, Ubuntu or Raspberry Pi OS: "
        f"sudo apt install {' '.join(needed[name] for name in missing)}"
    )


def _loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
