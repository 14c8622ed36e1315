"""`mipscope audit`."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...core.audit.findings import Audit
from ...core.audit.settings import FAULTS, AuditSettings
from ...core.base.errors import InputError
from ...core.base.output import check_folder
from ...core.export.presets import PRESETS
from ...core.export.rules import Rule, idle_rules, read_rules
from ...core.export.settings import ExportSettings
from ...core.jobs.audit import audit
from ...core.jobs.export import export
from ...core.present.columns import columns
from ...core.present.report import megabytes
from ...core.present.report_files import check_report_folder, write_reports
from ...core.render.screens import SCREENS
from ...operators.scene.files import SCENE_SUFFIXES, missing_libraries, open_scene
from ...operators.scene.shots import Shots
from ...operators.scene.sources import image_files, scene_rules
from ...operators.scene.subject import SceneSubject, scene_subjects
from .arguments import settings_from, shading_from
from .console import CHECK_FAILED, DONE, NOTHING_DONE, PARTLY_DONE, run_job, say
from .export import report

PRINTED_TEXTURES = 20


def _scene_files(given: list[Path]) -> list[Path | None]:
    """A folder stands for the scenes in it."""
    files: list[Path | None] = []
    for path in given:
        inside = (
            sorted(each for each in path.rglob("[!.]*") if each.suffix.lower() in SCENE_SUFFIXES)
            if path.is_dir()
            else []
        )
        if path.is_dir() and not inside:
            raise InputError(f'"{path}" holds no scene. Use a folder with {", ".join(SCENE_SUFFIXES)} files')
        files += inside or [path]
    return list(dict.fromkeys(files)) or [None]


def _subjects(
    path: Path | None, arguments: Namespace, size: Any, rules: list[Rule], is_batch: bool, problems: list[str]
) -> list[SceneSubject]:
    """In a batch, a scene whose cameras fail goes on without any, so that the images it shares do not shrink."""
    scene, meters = open_scene(path), settings_from(arguments, AuditSettings).distance
    name, rules = str(path or bpy.data.filepath or scene.name), scene_rules(scene) + rules
    reopen = partial(open_scene, path) if is_batch else lambda: None
    try:
        return scene_subjects(name, Shots(scene, arguments.camera, arguments.frames, size), meters, rules, reopen)
    except InputError as error:
        if not is_batch and not meters:
            raise
        problems.append(f'"{name}": {error}')
    blind = Shots(scene, "", arguments.frames, size)
    blind.cameras = []
    return scene_subjects(name, blind, meters, rules, reopen)


def _print_summary(result: Audit) -> None:
    rows = [
        (
            each.case.texture.title,
            each.words,
            each.advice_words,
            megabytes(each.bytes_now),
            megabytes(each.advised_bytes),
        )
        for each in result.findings[:PRINTED_TEXTURES]
    ]
    rows.append((f"All {len(result.findings)}", "", "", megabytes(result.bytes_now), megabytes(result.advised_bytes)))
    print(*columns(("Texture", "Verdict", "Advice", "Now", "Advised"), rows, words=3), sep="\n")


def _failed_checks(result: Audit, kinds: list[str]) -> list[str]:
    budget = f"The textures take {megabytes(result.bytes_now)}, over the budget of {result.settings.budget_mb:g} MB"
    faults = [
        (each.case.texture.title, fault) for each in result.findings for fault in each.faults if fault.kind in kinds
    ]
    return [budget] * result.is_over_budget + [
        f'"{name}": {FAULTS[fault.kind]}. {fault.message}' for name, fault in faults
    ]


def run(arguments: Namespace) -> int:
    settings, rules = settings_from(arguments, AuditSettings), read_rules(arguments.rules)
    target, files = SCREENS[PRESETS[settings.preset].screen], _scene_files(arguments.scene)
    size: Any = arguments.size or target.size
    arguments.max_anisotropy = arguments.max_anisotropy or PRESETS[settings.preset].max_anisotropy
    subjects, protected, lost = [], [], []
    problems: list[str] = []
    for path in files:
        try:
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
    result = run_job(audit(subjects, settings, settings_from(arguments, ExportSettings), shading_from(arguments), size))
    _print_summary(result)
    say(*result.notes, *idle_rules(rules, [finding.case.texture for finding in result.findings]))
    say(f"Wrote {write_reports(replace(result, notes=problems + result.notes), arguments.out)}")
    is_partial = bool(problems or lost)
    if arguments.export and not result.findings:
        say("There are no images, so nothing is exported")
    if arguments.export and result.findings:
        exported = run_job(
            export([finding.advice for finding in result.findings], result.export, arguments.export, protected)
        )
        is_partial |= report(exported, arguments.export) != DONE
    failed = _failed_checks(result, arguments.fail_on)
    say(*failed)
    return CHECK_FAILED if failed or (lost and "missing" in arguments.fail_on) else PARTLY_DONE if is_partial else DONE
