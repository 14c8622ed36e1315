"""`mipscope optimize`."""

import tempfile
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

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
    active_camera,
    export_scene,
    gltf_frame,
    gltf_meters,
    lacking_files,
    own_files,
    saved_choices,
)
from ...operators.scene.shots import Shots
from ...operators.scene.sources import scene_rules
from ...operators.scene.subject import SceneSubject, scene_subjects
from .arguments import settings_from
from .audit import audit_settings, screen_and_shading
from .console import CHECK_FAILED, DONE, PARTLY_DONE, run_job, say


def _through_exporter(arguments: Namespace, folder: Path) -> tuple[Asset, list[Rule], list[str]]:
    """Export the scene, and put the arguments in the exported file's terms. Also return what the file lacks."""
    scene = open_scene(arguments.scene)
    check_output(arguments.out, own_files(), arguments.overwrite)
    arguments.camera = arguments.camera or active_camera(scene)
    arguments.frames = sorted({gltf_frame(scene, frame) for frame in arguments.frames or [scene.frame_current]})
    arguments.distance = gltf_meters(scene, arguments.distance)
    arguments.eye_height = gltf_meters(scene, arguments.eye_height)
    export_scene(folder / "exported.glb", with_cameras=True)
    return Asset(folder / "exported.glb"), saved_choices() + scene_rules(scene), lacking_files(scene)


def _subjects(
    copy: Path, arguments: Namespace, settings: AuditSettings, shading: Shading, size: Size, rules: list[Rule]
) -> list[SceneSubject]:
    name = str(arguments.scene or bpy.data.filepath or "scene")
    try:
        scene = open_scene(copy)
    except InputError as error:
        raise InputError(str(error).replace(str(copy), name)) from None
    shots = Shots(scene, arguments.camera, arguments.frames, size)
    subjects = scene_subjects(name, shots, settings, rules)
    if settings.distance or settings.floors:
        return subjects
    if run_job(shows_textures(subjects, shading)):
        cameras = ", ".join(f'"{each or scene.camera.name}"' for each in shots.cameras)
        say(f"With no --distance, this holds only for the view from {cameras}, and not from any nearer")
        return subjects
    meters = filling_distance(subjects[0].inventory.snapshot, size)
    for subject in subjects if meters else ():
        subject.add_turntable(meters)
    lack = "no camera that sees a texture" if shots.cameras else "no camera"
    viewer = "a viewer in which the asset fills a {}×{} screen".format(*size)
    say(f"With {lack} and no --distance, this assumes {viewer}, from {meters:.3g} m")
    return subjects


def _is_for_godot(arguments: Namespace) -> bool:
    if arguments.for_godot is None and arguments.textures == "basis" and is_in_project(arguments.out):
        say(f'"{arguments.out}" is in a Godot project, so its colors are marked for Godot, and not by the standard')
        return True
    return bool(arguments.for_godot)


def _optimized(arguments: Namespace, folder: Path) -> tuple[Optimized, list[str]]:
    rules = read_rules(arguments.rules)
    saved_rules, lacks = list[Rule](), list[str]()
    if arguments.scene and arguments.scene.suffix.lower() in SUFFIXES:
        asset = Asset(arguments.scene)
        check_output(arguments.out, asset.document.files, arguments.overwrite)
    else:
        asset, saved_rules, lacks = _through_exporter(arguments, folder)
    settings = audit_settings(arguments, preset="gltf")
    export = settings_from(arguments, ExportSettings, textures=arguments.textures, for_godot=_is_for_godot(arguments))
    size, shading = screen_and_shading(arguments, settings)
    if arguments.report:
        check_report_folder(arguments.report)
    subjects = _subjects(asset.write_copy(folder), arguments, settings, shading, size, saved_rules + rules)
    result = run_job(optimize(asset, subjects, settings, export, shading, size, arguments.out))
    say(*lacks, *result.notes(), *idle_rules(rules, [finding.texture for finding in result.audit.findings]))
    if arguments.report:
        say(f"Wrote {write_reports(replace(result.audit, notes=[result.summary, *result.notes()]), arguments.report)}")
    return result, lacks


def run(arguments: Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        result, lacks = _optimized(arguments, Path(folder))
    print(*result.image_lines(), "", *result.total_lines(), sep="\n")
    print(f"{result.summary}.")
    say(f"Wrote {arguments.out}")
    budgets = (arguments.download_mb, result.weight.download), (arguments.budget_mb, result.weight.memory)
    if any(0 < budget * 1e6 < spent for budget, spent in budgets):
        say("It is over the budget, since what is left may not shrink")
        return CHECK_FAILED
    return PARTLY_DONE if lacks or result.has_damaged_images else DONE
