"""Run as a script, by Python or by Blender. After `-- PACKAGE` comes its task:

- `compile CACHE` compiles the kernels, and prints its progress as fractions;
- `command ARGUMENTS` runs the command line.

numba's cache records module names, so the add-on is loaded under the name that it has in Blender.
"""

import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path


def _load(package: str) -> None:
    names = package.split(".")
    for depth in range(1, len(names) + 1):
        spec = importlib.machinery.ModuleSpec(".".join(names[:depth]), None, is_package=True)
        spec.submodule_search_locations = [str(Path(__file__).parents[1])] if depth == len(names) else []
        sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))


def _compile(package: str, cache: str) -> None:
    importlib.import_module(f"{package}.core.base.native.cache").set_cache_root(Path(cache))
    for progress in importlib.import_module(f"{package}.core.jobs.warm_up").warm_up():
        print(progress.fraction, flush=True)


def main(package: str, task: str, *arguments: str) -> None:
    _load(package)
    if task == "compile":
        _compile(package, *arguments)
    else:
        sys.exit(importlib.import_module(f"{package}.ui.cli.main").as_process(arguments))


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
