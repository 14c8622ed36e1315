"""Makes this checkout importable as `mipscope`, whatever its folder is called, and finds what lies beside it."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HAS_BPY = importlib.util.find_spec("bpy") is not None  # ARM Linux and the newest Pythons have none
SHARED = ROOT.parent / "shared"
ASSETS = Path(os.environ.get("MIPSCOPE_ASSETS") or SHARED / "assets")
SHIP = ASSETS / "scenes/ship/dutch_ship_medium_1k.gltf"
HELMET = ASSETS / "scenes/helmet/FlightHelmet.gltf"
TREE = ASSETS / "scenes/tree/scene.gltf"
ALBEDO = ASSETS / "images/ldr-rgb-diffuse.png"


def load_package() -> None:
    spec = importlib.util.spec_from_file_location("mipscope", ROOT / "__init__.py")
    assert spec and spec.loader
    sys.modules["mipscope"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["mipscope"])


def command_line() -> list[str]:
    """The start of a command that runs this checkout's `mipscope` in a process of its own."""
    return [sys.executable, __file__]


def real_blender() -> list[str]:
    """The command of a Blender that can open a window; empty if there is none."""
    beside = SHARED / "real-blender"
    if chosen := os.environ.get("BLENDER"):
        return [chosen] if Path(chosen).exists() else shlex.split(chosen)
    return [str(beside)] if sys.platform == "linux" and beside.exists() and os.geteuid() == 0 else []


if __name__ == "__main__":
    load_package()
    importlib.import_module("mipscope.__main__")
