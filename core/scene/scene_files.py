"""The kinds of file that hold a scene."""

from pathlib import Path

SCENE_SUFFIXES = ".blend", ".gltf", ".glb", ".fbx", ".obj"


def is_scene_file(path: Path) -> bool:
    return path.suffix.lower() in SCENE_SUFFIXES and not path.is_dir()
