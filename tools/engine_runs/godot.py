"""Draws glTF files in Godot, loaded as a game would at run time, under one sun and an even ambient light."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .programs import run_godot
from .three import LIGHTS, Drawn, Eye, drawn_from

SCRIPT = Path(__file__).with_name("godot_models.gd")


def _copied(path: Path, folder: Path) -> Path:
    """Godot may run in a system of its own, which sees few of our folders."""
    if path.suffix == ".gltf":
        shutil.copytree(path.parent, folder, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("*.import"))
    else:
        folder.mkdir()
        shutil.copy(path, folder)
    return folder / path.name


def draw_in_godot(models: Sequence[tuple[Path, Sequence[Eye]]], size: tuple[int, int]) -> list[Drawn]:
    """Each file from its own eyes. An error that Godot prints meanwhile is raised."""
    with tempfile.TemporaryDirectory() as name:
        folder, listed = Path(name), []
        for index, (path, eyes) in enumerate(models):
            listed.append({"file": str(_copied(path, folder / str(index))), "eyes": [eye._asdict() for eye in eyes]})
        (folder / "job.json").write_text(json.dumps(LIGHTS | {"size": size, "models": listed}))
        shutil.copy(SCRIPT, folder)
        log, has_ended, _ = run_godot(folder, "-s", SCRIPT.name, draws=True).partition("DRAWN")
        if not has_ended or re.search(r"(?m)^(SCRIPT )?ERROR", log):
            raise RuntimeError(f"Godot failed:\n{log[-3000:]}")
        return [
            drawn_from([folder / f"{index}-{number}.png" for number in range(len(eyes))])
            for index, (_, eyes) in enumerate(models)
        ]
