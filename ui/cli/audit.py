"""`mipscope audit`."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...core.audit.findings import Audit
from ...core.audit.settings import FAULTS, AuditSettings
from ...core.audit.subject import LooseImages, Subject
from ...core.base.errors import InputError
from ...core.base.output import check_folder
from ...core.base.words import byte_count
from ...core.export.loose import folder_sources
from ...core.export.presets import PRESETS
from ...core.export.rules import Rule, idle_rules, read_rules, with_rules
from ...core.export.settings import ExportSettings
from ...core.jobs.audit import audit
from ...core.jobs.export import export
from ...core.jobs.godot_imports import check_is_for_godot, write_imports
from ...core.present.columns import columns
from ...core.present.report_files import check_report_folder, write_reports
from ...core.render.screens import SCREENS
from ...core.render.settings import Shading
from ...core.scene.scene_files import SCENE_SUFFIXES
from ...operators.scene.files import missing_libraries, open_scene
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


def _inputs(given: list[Path]) -> list[Path | None]:
    """A folder stands for the scenes in it, or for its images if it has no scene."""
    found: list[Path | None] = []
    for path in given:
        inside = path.rglob("[!.]*") if path.is_dir() else ()
        found += sorted(each for each in inside if each.suffix.lower() in SCENE_SUFFIXES) or [path]
    return list(dict.fromkeys(found)) or [None]


def _loose_images(folder: Path, out: Path, rules: list[Rule]) -> LooseImages:
    if sources := with_rules(folder_sources(folder, out), rules):
        return LooseImages.of(str(folder), sources)
    raise InputError(
        f'"{folder}" holds no scene and no image. Use a folder with images or {", ".join(SCENE_SUFFIXES)} files'
    )


def _subjects(
    path: Path | None, arguments: Namespace, size: Any, rules: list[Rule], is_batch: bool, problems: list[str]
) -> list[SceneSubject]:
    """In a batch, a scene whose views fail goes on without them, so that the images it shares do not shrink."""
    scene, settings = open_scene(path), audit_settings(arguments)
    name, rules = str(path or bpy.data.filepath or scene.name), scene_rules(scene) + rules
    reopen = partial(open_scene, path) if is_batch else lambda: None
    try:
        return scene_subjects(name, Shots(scene, arguments.camera, arguments.frames, size), settings, rules, reopen)
    except InputError as error:
        if not is_batch and not settings.distance:
            raise
        problems.append(f'"{name}": {error}')
    blind = Shots(scene, "", arguments.frames, size)
    blind.cameras = []
    return scene_subjects(name, blind, replace(settings, floors=()), rules, reopen)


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


def run(arguments: Namespace) -> int:
    settings, rules, files = audit_settings(arguments), read_rules(arguments.rules), _inputs(arguments.scene)
    size, shading = screen_and_shading(arguments, settings)
    if arguments.write_imports:
        check_is_for_godot(settings)
    subjects: list[Subject] = []
    protected, lost = [], []
    problems: list[str] = []
    for path in files:
        try:
            if path and path.is_dir():
                subjects.append(_loose_images(path, arguments.export or arguments.out, rules))
                continue
            subjects += _subjects(path, arguments, size, rules, len(files) > 1, problems)
            protected += image_files()
            lost += missing_libraries()
        except InputError as error:
            problems.append(str(error))
    say(*(f"mipscope: {problem}" for problem in problems))
    if not subjects:
        return NOTHING_DONE
    check_report_folder(arguments.out)
    if arguments.export:
        check_folder(arguments.export)
    result = run_job(audit(subjects, settings, settings_from(arguments, ExportSettings), shading, size))
    _print_summary(result)
    say(*result.notes, *idle_rules(rules, [finding.texture for finding in result.findings]))
    say(f"Wrote {write_reports(replace(result, notes=problems + result.notes), arguments.out)}")
    is_partial = bool(problems or lost)
    if arguments.export and not result.findings:
        say("There are no images, so nothing is exported")
    if arguments.export and result.findings:
        exported = run_job(
            export([finding.advice for finding in result.findings], result.export, arguments.export, protected)
        )
        is_partial |= report(exported, arguments.export) != DONE
    if arguments.write_imports:
        say(*write_imports(result.findings))
    failed = _failed_checks(result, arguments.fail_on)
    say(*failed)
    return CHECK_FAILED if failed or (lost and "missing" in arguments.fail_on) else PARTLY_DONE if is_partial else DONE
