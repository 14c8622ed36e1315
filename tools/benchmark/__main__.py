"""Races Mipscope against its peers and prints Markdown: `python tools/benchmark [TABLE …]`."""

import os
import sys
from importlib import import_module
from pathlib import Path

TABLES = (
    "frames",
    "reference",
    "textures",
    "look",
    "etc1s",
    "glb",
    "uastc",
    "audits",
    "latency",
    "large",
    "growth",
    "interfaces",
    "whole_scenes",
    "scaling",
)


def main(wanted: list[str]) -> None:
    if unknown := set(wanted) - set(TABLES):
        raise SystemExit(f"No table {', '.join(unknown)}. Use any of {', '.join(TABLES)}")
    sys.path.insert(1, str(Path(__file__).resolve().parents[1]))
    import_module("checkout").load_package()
    print(f"{os.cpu_count()} cores.")
    if wanted != ["scaling"]:
        import_module("mipscope.operators.host").prepare()
        import_module("mipscope.ui.cli.main").keep_stdout_for_results()
        print(f"Blender {import_module('bpy').app.version_string}.")
    for table in wanted or TABLES:
        import_module(table).run()


main(sys.argv[1:])
