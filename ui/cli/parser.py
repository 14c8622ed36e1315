"""Every command and its arguments. Nothing heavy is imported, so help and mistakes are answered at once."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from ...core.audit.settings import FAULTS, AuditSettings
from ...core.base.version import VERSION
from ...core.export.settings import FORMAT_CHOICES, GLTF_TEXTURES, ExportSettings
from ...core.present.catalog import OVERLAYS
from ...core.render.checker.contract import FilterMap
from ...core.render.screens import SCREENS
from ...core.render.settings import Shading, WidthBake
from ...core.scene.scene_files import is_scene_file
from ...core.texture.sampling.settings import Sampler
from .arguments import Parser, add_options, add_sampler, add_view, comma_list

MAX_THREADS, MOST_PARTS, MOST_ROUNDS = 1024, 1024, 20
FARM_TASKS = {
    "measure": ("measure a part of one scene's views", ("scene", "part")),
    "plan": ("choose sizes and formats, from all that is measured and verified", ("round",)),
    "verify": ("check a plan in a part of one scene's views", ("round", "scene", "part")),
    "explain": ("trace the last plan's errors in a part of one scene's views", ("scene", "part")),
    "report": ("write the report, and whatever else the audit was asked for", ()),
}
SCENE_WORDS = ".blend, .gltf, .glb, .fbx or .obj; under Blender, the open file by default"


def _threads(text: str) -> int:
    if not text.isdecimal() or int(text) > MAX_THREADS:
        raise argparse.ArgumentTypeError(f'cannot be "{text}". Use 1 to {MAX_THREADS}, or 0 for all cores')
    return int(text)


def _megabytes(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise argparse.ArgumentTypeError(f'cannot be "{text}". Use a whole number of megabytes')
    return int(text)


def _count(low: int, high: int, text: str) -> int:
    if not (text.isdecimal() and len(text) < 9 and low <= int(text) <= high):
        raise argparse.ArgumentTypeError(f'cannot be "{text}". Use {low} to {high}')
    return int(text)


def _command(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=summary[0].upper() + summary[1:]
    )
    parser.set_defaults(module=name.replace("-", "_"), needs_blender=lambda given: True)
    group = parser.add_argument_group("resources")
    group.add_argument("--threads", type=_threads, default=0, metavar="N", help="default: all cores")
    words = "for decoded textures (default: 40%% of the free memory)"
    group.add_argument("--cache-mb", type=_megabytes, default=0, metavar="N", help=words)
    group.add_argument("--cache-dir", type=Path, metavar="DIR", help="where compiled kernels are kept")
    return parser


def _add_scene(parser: argparse.ArgumentParser, count: str = "?") -> None:
    parser.add_argument("scene", nargs=count, type=Path, metavar="SCENE", help=SCENE_WORDS)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")


def _add_lesson(commands: Any) -> None:
    parser = _command(commands, "lesson", "compare five filters on the built-in floor")
    parser.set_defaults(needs_blender=lambda given: bool(given.slides))
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a comparison sheet here")
    parser.add_argument("--slides", type=Path, metavar="DIR", help="write the lecture's steps here, as numbered PNGs")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def _add_render(commands: Any) -> None:
    parser = _command(commands, "render", "draw overlays of a scene")
    _add_scene(parser)
    words = f"any of {', '.join(OVERLAYS)} (default: mip-level)"
    parser.add_argument("--overlay", type=comma_list, default=["mip-level"], metavar="A,B,…", help=words)
    parser.add_argument("--raw", action="store_true", help="also write each overlay's values as a float EXR")
    add_options(parser, Shading, ("texture", "density_target"), texture="SLOT|IMAGE")
    words = "sample the textures really encoded in this format; auto lets each role pick"
    parser.add_argument("--compress", choices=FORMAT_CHOICES, metavar="FORMAT", help=words)
    add_options(parser, ExportSettings, ("quality",))
    _add_rules(parser)
    add_view(parser)
    add_sampler(parser)
    add_options(_add_checker(parser), Sampler, ["checker_filter"])


def _add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules", type=Path, metavar="FILE", help="a TOML file of choices by image name")


def _fault_kinds(text: str) -> list[str]:
    if unknown := [kind for kind in comma_list(text) if kind not in FAULTS]:
        raise argparse.ArgumentTypeError(f'there is no fault "{unknown[0]}". Use any of {", ".join(FAULTS)}')
    return comma_list(text)


def add_limits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits")
    add_options(group, AuditSettings, ["max_flip"], unless_given=f"{AuditSettings.max_flip:g}", max_flip="X")
    for name in "mean_limit", "tile_limit":
        words = f"{getattr(AuditSettings, name):g} where lighting cannot judge; if given, for all maps"
        add_options(group, AuditSettings, [name], unless_given=words)


def add_audit_views(parser: argparse.ArgumentParser) -> None:
    group = add_view(parser, "the screen's")
    screens = [name for name, screen in SCREENS.items() if screen.size]
    group.add_argument(
        "--screen", choices=screens, metavar="NAME", help=f"{', '.join(screens)} (default: the preset's)"
    )
    add_options(group, AuditSettings, ["distance"], distance="M")
    words = "also judge from wherever a player can stand on these objects; * stands for any letters"
    group.add_argument("--walk", type=comma_list, default=[], metavar="OBJECTS", help=words)
    add_options(group, AuditSettings, ["eye_height"], eye_height="M")


def _add_audit(commands: Any) -> None:
    parser = _command(commands, "audit", "find how small and how compressed each texture can be")
    _add_scene(parser, "*")
    add_options(parser, AuditSettings, ("preset", "budget_mb", "percentile"))
    add_limits(parser)
    parser.add_argument(
        "--fail-on", type=_fault_kinds, default=[], metavar="A,B,…", help=f"exit 1 on any of {', '.join(FAULTS)}"
    )
    parser.add_argument("--export", type=Path, metavar="DIR", help="also write the textures as advised")
    words = "write the advice into the .import files beside the sources; needs --preset godot"
    parser.add_argument("--write-imports", action="store_true", help=words)
    add_options(parser, ExportSettings, ("quality", "mip_filter", "overwrite"))
    _add_rules(parser)
    add_audit_views(parser)
    add_sampler(parser, "the preset's")
    group = parser.add_argument_group("farm")
    words = "audit nothing yet, but write a job for a farm here, with its Open Job Description template"
    group.add_argument("--farm", type=Path, metavar="DIR", help=words)
    words = "cut each scene's frames and other views into so many ranges, a task each (default: 1)"
    group.add_argument("--farm-parts", type=partial(_count, 1, MOST_PARTS), default=1, metavar="N", help=words)
    words = "how many plans the farm can verify side by side; any further ones take one worker (default: 3)"
    group.add_argument("--farm-rounds", type=partial(_count, 0, MOST_ROUNDS), default=3, metavar="N", help=words)


def _add_farm(commands: Any) -> None:
    farm = commands.add_parser("farm", help="run one task of a job that audit --farm wrote")
    tasks = farm.add_subparsers(required=True, metavar="TASK")
    for name, (summary, numbers) in FARM_TASKS.items():
        parser = _command(tasks, name, summary)
        parser.set_defaults(module="farm", task=name)
        parser.add_argument("job", type=Path, metavar="DIR", help="the job's folder")
        for number in numbers:
            parser.add_argument(f"--{number}", type=int, default=1, metavar="N", help="counts from 1 (default: 1)")
        words = "where this machine has the job's paths, as Open Job Description's path mapping rules"
        parser.add_argument("--path-mapping", type=Path, metavar="FILE", help=words)


def _add_optimize(commands: Any) -> None:
    parser = _command(commands, "optimize", "write a scene as a glTF file with the smallest textures that look right")
    parser.add_argument("scene", nargs="?", type=Path, metavar="SCENE", help=SCENE_WORDS)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a .glb or .gltf file")
    words = "basis stays compressed on the GPU; webp is the smallest download (default: basis)"
    parser.add_argument("--textures", choices=GLTF_TEXTURES, default="basis", metavar="basis|webp", help=words)
    words = "do not mark Basis colors as sRGB, which Godot 4.6 would draw too dark (default: within a Godot project)"
    parser.add_argument("--for-godot", action=argparse.BooleanOptionalAction, help=words)
    parser.add_argument("--report", type=Path, metavar="DIR", help="also write the audit's report")
    goal = parser.add_argument_group("goal").add_mutually_exclusive_group()
    add_options(goal, AuditSettings, ("max_flip", "budget_mb", "download_mb"), max_flip="X")
    add_options(parser, ExportSettings, ("quality", "overwrite"))
    _add_rules(parser)
    add_audit_views(parser)
    add_sampler(parser, "1, as three.js has")
    parser.set_defaults(mean_limit=None, tile_limit=None)


def _add_demo(commands: Any) -> None:
    parser = _command(commands, "demo", "try Mipscope on a small built-in scene: overlays, a report and a GLB")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")


def _add_export(commands: Any) -> None:
    parser = _command(commands, "export", "write compressed mip chains")
    parser.set_defaults(needs_blender=lambda given: not given.inputs or any(map(is_scene_file, given.inputs)))
    words = "images, folders of images, or scenes; under Blender, the open file by default"
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help=words)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")
    add_options(parser, ExportSettings, dict(ExportSettings.options()))
    _add_rules(parser)


def _add_inspect(commands: Any) -> None:
    parser = _command(commands, "inspect", "describe a DDS or KTX2 file")
    parser.set_defaults(needs_blender=lambda given: False)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--extract", type=Path, metavar="DIR", help="write every level here as PNG or EXR")


def _add_checker(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("procedural checkers")
    add_options(group, Shading, ["width_method"], flag="--method")
    add_options(group, Shading, ("checker_squares", "uv_map", "map_size"), map_size="N")
    return group


def _add_bake(commands: Any) -> None:
    kinds = commands.add_parser("bake", help="bake a filterMap or filter widths").add_subparsers(
        required=True, metavar="KIND"
    )
    parser = _command(kinds, "filter-map", "bake a filterMap with its contract and shaders")
    parser.set_defaults(needs_blender=lambda given: False)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a .dds or .ktx2 file")
    add_options(parser, FilterMap, ("size", "format"))
    parser = _command(kinds, "filter-width", "bake a checker's filter widths as a camera sees them")
    _add_scene(parser)
    parser.add_argument("--raw", action="store_true", help="also write the widths as a float EXR")
    add_options(parser, WidthBake, dict(WidthBake.options()))
    add_options(parser, Sampler, ["model"])
    add_options(parser, Shading, ["derivatives"])
    _add_checker(parser)
    add_view(parser)


def _add_experiment(commands: Any) -> None:
    parser = _command(commands, "experiment", "compare the two filter widths of GPU Gems, chapter 25")
    parser.set_defaults(needs_blender=lambda given: False)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def build_parser() -> Parser:
    parser = Parser(prog="mipscope", description="See what a GPU will do with a scene's textures.")
    parser.add_argument("--version", action="version", version=f"Mipscope {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in _add_demo, _add_lesson, _add_render, _add_audit, _add_optimize, _add_export, _add_inspect:
        add(commands)
    for add in _add_farm, _add_bake, _add_experiment:
        add(commands)
    return parser
