"""`mipscope export`."""

from argparse import Namespace
from pathlib import Path

from ...core.base.errors import InputError
from ...core.export.loose import folder_sources, loose_source
from ...core.export.result import Exported
from ...core.export.rules import Rule, idle_rules, read_rules, with_rules
from ...core.export.settings import ExportSettings
from ...core.export.source import Source, merged_sources
from ...core.jobs.export import export
from ...core.present.columns import columns
from ...core.scene.scene_files import is_scene_file
from .arguments import settings_from
from .console import DONE, NOTHING_DONE, PARTLY_DONE, run_job, say


def _sources(
    path: Path | None, out: Path, rules: list[Rule], protected: list[str], problems: list[str]
) -> list[Source]:
    if path is None or is_scene_file(path):
        import bpy  # only now, since loose images need no Blender

        from ...operators.scene.files import missing_libraries, open_scene
        from ...operators.scene.sources import SourceFinder, image_files, scene_rules

        scene = open_scene(path)
        found, name = SourceFinder().of_scene(scene, scene_rules(scene) + rules), path or bpy.data.filepath
        problems += missing_libraries()
        protected += image_files()
    else:
        found, name = with_rules(folder_sources(path, out) if path.is_dir() else [loose_source(path)], rules), path
    if not found:
        raise InputError(f'"{name}" has no images to export. Check that it is the right one')
    return found


def report(result: Exported, folder: Path) -> int:
    say(*result.notes)
    if not result.written and not result.unchanged:
        return NOTHING_DONE
    say(result.summary(folder))
    return PARTLY_DONE if result.failures else DONE


def _print_roles(result: Exported) -> None:
    entries = sorted(result.written + result.unchanged, key=lambda entry: entry["stem"])
    rows = [(each["name"], each["files"][0], each["role"], each["format"], each["reason"]) for each in entries]
    if rows:
        print(*columns(("Image", "File", "Role", "Format", "Why"), rows, words=5), sep="\n")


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
    result = run_job(export(merged_sources(sources), settings, arguments.out, protected))
    _print_roles(result)
    code = report(result, arguments.out)
    return PARTLY_DONE if code == DONE and problems else code
