"""`mipscope optimize`."""

import tempfile
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import bpy

from ...core.audit.settings import AuditSettings
from ...core.audit.turntable import filling_distance
from ...core.audit.wear import shows_textures
from ...core.base.errors import InputError
from ...core.export.gltf.asset import Asset
from ...core.export.gltf.writing import SUFFIXES, check_output
from ...core.export.godot_import import is_in_project
from ...core.export.rules import Rule, idle_rules, read_rules
from ...core.export.settings import ExportSettings
from ...core.jobs.optimize import optimize
from ...core.present.optimized import Optimized
from ...core.present.report_files import check_report_folder, write_reports
from ...core.render.settings import Shading
from ...core.texture.mips.sizes import Size
from ...operators.scene.files import open_scene
from ...operators.scene.gltf_export import (
    Exported,
    active_camera,
    export_scene,
    gltf_frame,
    gltf_meters,
    own_files,
    saved_choices,
)
from ...operators.scene.shots import Shots
from ...operators.scene.sources import scene_rules
from ...operators.scene.subject import SceneSubject, scene_subjects
from ...operators.settings import meters_per_unit
from .arguments import settings_from
from .audit import audit_settings, screen_and_shading
from .console import CHECK_FAILED, DONE, PARTLY_DONE, run_job, say


class _Given(NamedTuple):
    """The glTF file to work on, and what is left to know of the scene that it was exported from."""

    asset: Asset
    rules: Sequence[Rule] = ()
    exported: Exported = Exported()
    meters_per_unit: float = 1.0


def _given(arguments: Namespace, folder: Path) -> _Given:
    """Another scene is exported, and the arguments are put in the exported file's terms."""
    if arguments.scene and arguments.scene.suffix.lower() in SUFFIXES:
        asset = Asset(arguments.scene)
        check_output(arguments.out, asset.document.files, arguments.overwrite)
        return _Given(asset)
    scene = open_scene(arguments.scene)
    check_output(arguments.out, own_files(), arguments.overwrite)
    arguments.camera = arguments.camera or active_camera(scene)
    arguments.frames = sorted({gltf_frame(scene, frame) for frame in arguments.frames or [scene.frame_current]})
    arguments.distance = gltf_meters(scene, arguments.distance)
    arguments.eye_height = gltf_meters(scene, arguments.eye_height)
    exported = export_scene(folder / "exported.glb", with_cameras=True)
    rules = saved_choices() + scene_rules(scene)
    return _Given(
        Asset(folder / "exported.glb", is_from_blender=True), rules, exported, meters_per_unit(scene.unit_settings)
    )


def _subjects(
    copy: Path, arguments: Namespace, settings: AuditSettings, size: Size, rules: list[Rule]
) -> list[SceneSubject]:
    name = str(arguments.scene or bpy.data.filepath or "scene")
    try:
        scene = open_scene(copy)
    except InputError as error:
        raise InputError(str(error).replace(str(copy), name)) from None
    return run_job(scene_subjects(name, Shots(scene, arguments.camera, arguments.frames, size), settings, rules))


def _assume_views(subjects: list[SceneSubject], given: _Given, shading: Shading, size: Size) -> None:
    """With no distance, take the cameras if they see a texture, and otherwise a viewer that the asset fills."""
    cameras = subjects[0].camera_names
    if run_job(shows_textures(subjects, shading)):
        names = ", ".join(f'"{each}"' for each in cameras)
        say(f"With no --distance, this holds only for the view from {names}, and not from any nearer")
        return
    distance = filling_distance(subjects[0].inventory.snapshot, size)
    for subject in subjects if distance else ():
        run_job(subject.add_turntable(distance))
    lack = "no camera that sees a texture" if cameras else "no camera"
    viewer = "a viewer in which the asset fills a {}×{} screen".format(*size)
    say(f"With {lack} and no --distance, this assumes {viewer}, from {distance * given.meters_per_unit:.3g} m")


def _is_for_godot(arguments: Namespace) -> bool:
    if arguments.for_godot is None and arguments.textures == "basis" and is_in_project(arguments.out):
        say(f'"{arguments.out}" is in a Godot project, so its colors are marked for Godot, and not by the standard')
        return True
    return bool(arguments.for_godot)


def _optimized(given: _Given, rules: list[Rule], arguments: Namespace, folder: Path) -> Optimized:
    settings = audit_settings(arguments, preset="gltf")
    export = settings_from(arguments, ExportSettings, textures=arguments.textures, for_godot=_is_for_godot(arguments))
    size, shading = screen_and_shading(arguments, settings)
    if arguments.report:
        check_report_folder(arguments.report)
    subjects = _subjects(given.asset.write_copy(folder), arguments, settings, size, [*given.rules, *rules])
    if not (settings.distance or settings.floors):
        _assume_views(subjects, given, shading, size)
    result = run_job(optimize(given.asset, subjects, settings, export, shading, size, arguments.out))
    say(*given.exported.lacking_files, *given.exported.changes)
    say(*result.notes(), *idle_rules(rules, [finding.texture for finding in result.audit.findings]))
    if arguments.report:
        say(f"Wrote {write_reports(replace(result.audit, notes=[result.summary, *result.notes()]), arguments.report)}")
    return result


def run(arguments: Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        rules = read_rules(arguments.rules)
        given = _given(arguments, Path(folder))
        result = _optimized(given, rules, arguments, Path(folder))
    print(*result.image_lines(), "", *result.total_lines(), sep="\n")
    print(f"{result.summary}.")
    say(f"Wrote {arguments.out}")
    budgets = (arguments.download_mb, result.weight.download), (arguments.budget_mb, result.weight.memory)
    if any(0 < budget * 1e6 < spent for budget, spent in budgets):
        say("It is over the budget, since what is left may not shrink")
        return CHECK_FAILED
    return PARTLY_DONE if given.exported.lacking_files or result.has_damaged_images else DONE
