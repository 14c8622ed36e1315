"""`mipscope audit`."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...core.audit.farm.folder import Split, write_job
from ...core.audit.farm.template import check_template_is_ours, write_template
from ...core.audit.findings import Audit
from ...core.audit.request import Input, Opened, Remarks, Request
from ...core.audit.settings import FAULTS, AuditSettings
from ...core.audit.subject import LooseImages
from ...core.base.errors import InputError
from ...core.base.output import check_folder
from ...core.base.words import byte_count
from ...core.export.loose import folder_sources
from ...core.export.presets import PRESETS
from ...core.export.rules import idle_rules, read_rules, with_rules
from ...core.export.settings import ExportSettings
from ...core.jobs.audit import audit, export_for
from ...core.jobs.export import export
from ...core.jobs.godot_imports import check_is_for_godot, write_imports
from ...core.present.columns import columns
from ...core.present.report_files import check_report_folder, write_reports
from ...core.render.screens import SCREENS
from ...core.render.settings import Shading
from ...core.scene.scene_files import SCENE_SUFFIXES
from ...operators.scene.files import files_read, missing_libraries, open_scene
from ...operators.scene.shots import Shots
from ...operators.scene.sources import image_files, scene_rules
from ...operators.scene.subject import SceneSubject, scene_subjects
from .arguments import settings_from, shading_from
from .console import CHECK_FAILED, DONE, NOTHING_DONE, PARTLY_DONE, run_job, say
from .export import report

PRINTED_TEXTURES = 20


def audit_settings(arguments: Namespace, **others: Any) -> AuditSettings:
    """Limits for every map take the place of the look's, unless that is given too."""
    is_per_map = arguments.mean_limit is not None or arguments.tile_limit is not None
    limits_look = arguments.max_flip is not None or not is_per_map
    floors = tuple(arguments.walk)
    return settings_from(
        arguments, AuditSettings, floors=floors, limits_look=limits_look, limits_every_map=is_per_map, **others
    )


def screen_and_shading(arguments: Namespace, settings: AuditSettings) -> tuple[Any, Shading]:
    preset = PRESETS[settings.preset]
    arguments.max_anisotropy = arguments.max_anisotropy or preset.max_anisotropy
    return arguments.size or SCREENS[arguments.screen or preset.screen].size, shading_from(arguments)


def _inputs(given: list[Path]) -> list[Input]:
    """A folder stands for the scenes in it, or for its images if it has no scene."""
    found: list[Path] = []
    for path in given:
        inside = path.rglob("[!.]*") if path.is_dir() else ()
        found += sorted(each for each in inside if each.suffix.lower() in SCENE_SUFFIXES) or [path]
    return [Input(str(path), path) for path in dict.fromkeys(found)] or [Input(bpy.data.filepath, None)]


def _request(arguments: Namespace) -> Request:
    settings, rules = audit_settings(arguments), read_rules(arguments.rules)
    size, shading = screen_and_shading(arguments, settings)
    if arguments.write_imports:
        check_is_for_godot(settings)
    return Request(
        inputs=_inputs(arguments.scene),
        camera=arguments.camera,
        frames=arguments.frames,
        size=size,
        settings=settings,
        export=export_for(settings, settings_from(arguments, ExportSettings)),
        shading=shading,
        rules=rules,
        rules_file=arguments.rules,
        report_folder=arguments.out,
        export_folder=arguments.export,
        writes_imports=arguments.write_imports,
        failing_faults=arguments.fail_on,
    )


def _loose_images(request: Request, name: str, folder: Path) -> LooseImages:
    if sources := with_rules(folder_sources(folder, request.export_folder or request.report_folder), request.rules):
        return LooseImages.of(name, sources)
    raise InputError(
        f'"{folder}" holds no scene and no image. Use a folder with images or {", ".join(SCENE_SUFFIXES)} files'
    )


def _subjects(request: Request, given: Input, reopen: Callable[[], Any], problems: list[str]) -> list[SceneSubject]:
    """In a batch, a scene whose views fail goes on without them, so that the images it shares do not shrink."""
    scene, settings, is_batch = reopen(), request.settings, len(request.inputs) > 1
    name, rules = given.name or scene.name, scene_rules(scene) + request.rules
    reopen = reopen if is_batch else lambda: None
    try:
        shots = Shots(scene, request.camera, request.frames, request.size)
        return run_job(scene_subjects(name, shots, settings, rules, reopen))
    except InputError as error:
        if not is_batch and not settings.distance:
            raise
        problems.append(f'"{name}": {error}')
    blind = Shots(scene, "", request.frames, request.size)
    blind.cameras = []
    return run_job(scene_subjects(name, blind, replace(settings, floors=()), rules, reopen))


def open_input(request: Request, given: Input, moved: Callable[[str], str] | None = None) -> Opened:
    """`moved` maps the absolute paths that a scene holds."""
    path, problems, files = given.path, list[str](), [request.rules_file] if request.rules_file else []
    try:
        if path and path.is_dir():
            return Opened([_loose_images(request, given.name, path)], Remarks(), files)
        subjects = _subjects(request, given, partial(open_scene, path, moved), problems)
    except InputError as error:
        return Opened([], Remarks([*problems, str(error).replace(f'"{path}"', f'"{given.name}"')]))
    remarks = Remarks(problems, [Path(file) for file in image_files() if file], bool(missing_libraries()))
    return Opened(subjects, remarks, files + (files_read(path) if path else []))


def _print_summary(result: Audit) -> None:
    rows = [
        (each.texture.title, "{}×{}".format(*each.size), each.message, ", ".join(fault.kind for fault in each.faults))
        for each in result.findings[:PRINTED_TEXTURES]
    ]
    print(*columns(("Texture", "Size", "Do this", "Faults"), rows, words=4), sep="\n")
    print(f"All {len(result.findings)}: {result.saving_words}. {result.look_words}.")
    print(f"{result.baseline_words}.")


def _failed_checks(result: Audit, kinds: list[str]) -> list[str]:
    failed = []
    if result.is_over_budget_now:
        failed.append(
            f"The textures take {byte_count(result.bytes_now)}, over the budget of {result.settings.budget_mb:g} MB"
        )
    for finding in result.findings:
        wanted = (fault for fault in finding.faults if fault.kind in kinds)
        failed += [f'"{finding.texture.title}": {FAULTS[fault.kind]}. {fault.message}' for fault in wanted]
    return failed


def check_folders(request: Request) -> None:
    check_report_folder(request.report_folder)
    if request.export_folder:
        check_folder(request.export_folder)


def deliver(
    request: Request, result: Audit, remarks: Remarks, as_reported: Callable[[Audit], Audit] = lambda audit: audit
) -> int:
    """Write all that was asked for, and return the exit code."""
    _print_summary(result)
    say(*result.notes, *idle_rules(request.rules, [finding.texture for finding in result.findings]))
    reported = as_reported(replace(result, notes=[*remarks.problems, *result.notes]))
    say(f"Wrote {write_reports(reported, request.report_folder)}")
    is_partial, folder = bool(remarks.problems) or remarks.lacks_libraries, request.export_folder
    if folder and not result.findings:
        say("There are no images, so nothing is exported")
    if folder and result.findings:
        advice, protected = [finding.advice for finding in result.findings], list(map(str, remarks.image_files))
        is_partial |= report(run_job(export(advice, result.export, folder, protected)), folder) != DONE
    if request.writes_imports:
        say(*write_imports(result.findings))
    failed = _failed_checks(result, request.failing_faults)
    say(*failed)
    if failed or (remarks.lacks_libraries and "missing" in request.failing_faults):
        return CHECK_FAILED
    return PARTLY_DONE if is_partial else DONE


def _write_farm_job(request: Request, folder: Path, split: Split) -> None:
    if not request.inputs[0].name:
        raise InputError("Workers open scenes from their files. Name a scene, or save this one")
    inputs = [Input(name, path or Path(name)) for name, path in request.inputs]
    check_template_is_ours(folder)
    write_job(folder, request._replace(inputs=inputs, rules=[]), split)
    program = ("blender", "-b", "-c", "mipscope") if bpy.app.binary_path else ("mipscope",)
    say(f"Wrote {write_template(folder, program, len(inputs), split)}")


def run(arguments: Namespace) -> int:
    request = _request(arguments)
    if arguments.farm:
        check_folders(request)
        _write_farm_job(request, arguments.farm, Split(arguments.farm_parts, arguments.farm_rounds))
        return DONE
    opened = [open_input(request, each) for each in request.inputs]
    subjects = [subject for each in opened for subject in each.subjects]
    remarks = Remarks.joined([each.remarks for each in opened])
    say(*(f"mipscope: {problem}" for problem in remarks.problems))
    if not subjects:
        return NOTHING_DONE
    check_folders(request)
    result = run_job(audit(subjects, request.settings, request.export, request.shading, request.size))
    return deliver(request, result, remarks)
