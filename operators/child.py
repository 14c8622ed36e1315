"""Run as a script, by Python or by Blender. After `-- PACKAGE` comes its task:

- `compile CACHE` compiles the kernel that each line of its input requests, and answers each with DONE;
- `warm-up CACHE PART` compiles that part of all kernels, and prints its progress as fractions;
- `export FOLDER FILE CAMERAS` runs Blender's glTF exporter on the scene that was handed over in the folder;
- `command ARGUMENTS` runs the command line.

A compiled kernel records module names, so the add-on is loaded under the name that it has in Blender.
"""

import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

DONE = "done"
UNSAVED = 74  # the exit code if the cache cannot be written: EX_IOERR of sysexits.h


def _load(package: str) -> None:
    names = package.split(".")
    for depth in range(1, len(names) + 1):
        spec = importlib.machinery.ModuleSpec(".".join(names[:depth]), None, is_package=True)
        spec.submodule_search_locations = [str(Path(__file__).parents[1])] if depth == len(names) else []
        sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))


def _serve(package: str) -> Iterator[str]:
    importlib.import_module(f"{package}.core.base.native.jit")
    for line in sys.stdin:
        if request := bytes.fromhex(line):
            importlib.import_module(f"{package}.core.base.native.deferral").compile_request(request)
        yield DONE


def _warm_up(package: str, part: str) -> Iterator[float]:
    for progress in importlib.import_module(f"{package}.core.jobs.warm_up").warm_up([part]):
        yield progress.fraction


def _compile(package: str, folder: str, steps: Iterable[object]) -> None:
    cache = importlib.import_module(f"{package}.core.base.native.cache")
    cache.set_cache_root(Path(folder))
    for step in steps:
        if cache.complaints:
            print(cache.complaints[0])
            sys.exit(UNSAVED)
        print(step, flush=True)


def _export(package: str, folder: str, file: str, cameras: str) -> None:
    importlib.import_module(f"{package}.operators.host").let_bpy_exit()
    importlib.import_module(f"{package}.operators.scene.handover").take_over(Path(folder))
    importlib.import_module(f"{package}.operators.scene.gltf_export").export_unmended(Path(file), cameras == "True")


def main(package: str, task: str, *arguments: str) -> None:
    _load(package)
    if task == "compile":
        _compile(package, arguments[0], _serve(package))
    elif task == "warm-up":
        _compile(package, arguments[0], _warm_up(package, arguments[1]))
    elif task == "export":
        _export(package, *arguments)
    else:
        sys.exit(importlib.import_module(f"{package}.ui.cli.main").as_process(arguments))


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
