"""`mipscope export`."""

from argparse import Namespace
from pathlib import Path

import bpy

from ...core.base.errors import InputError
from ...core.export.rules import Rule, idle_rules, read_rules
from ...core.export.settings import ExportSettings
from ...core.export.shipment import Order
from ...core.export.source import Source, folder_sources, loose_source, merged_sources
from ...core.jobs.export import Exported, export
from ...operators.scene.files import SCENE_SUFFIXES, missing_libraries, open_scene
from ...operators.scene.sources import image_files, scene_rules, scene_sources, with_rules
from .arguments import settings_from
from .console import DONE, NOTHING_DONE, PARTLY_DONE, run_job, say


def _sources(
    path: Path | None, out: Path, rules: list[Rule], protected: list[str], problems: list[str]
) -> list[Source]:
    if path is None or (path.suffix.lower() in SCENE_SUFFIXES and not path.is_dir()):
        scene = open_scene(path)
        found = scene_sources(scene, scene_rules(scene) + rules)
        problems += missing_libraries()
        protected += image_files()
    else:
        found = with_rules(folder_sources(path, out) if path.is_dir() else [loose_source(path)], rules)
    if not found:
        raise InputError(f'"{path or bpy.data.filepath}" has no images to export. Check that it is the right one')
    return found


def report(result: Exported, folder: Path) -> int:
    say(*result.notes)
    if not result.written and not result.unchanged:
        return NOTHING_DONE
    say(result.summary(folder))
    return PARTLY_DONE if result.failures else DONE


def run(arguments: Namespace) -> int:
    settings, rules = settings_from(arguments, ExportSettings), read_rules(arguments.rules)
    settings.check()
    sources: list[Source] = []
    protected: list[str] = []
    problems: list[str] = []
    for path in arguments.inputs or [None]:
        try:
            sources += _sources(path, arguments.out, rules, protected, problems)
        except InputError as error:
            problems.append(str(error))
    say(*(f"mipscope: {problem}" for problem in problems))
    if not sources:
        return NOTHING_DONE
    say(*idle_rules(rules, [source.texture for source in sources]))
    orders = [Order(source, settings) for source in merged_sources(sources)]
    return report(run_job(export(orders, arguments.out, protected)), arguments.out) or PARTLY_DONE * bool(problems)
