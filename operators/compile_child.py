"""Run as a script by `compiler.py`: `python compile_child.py PACKAGE CACHE`. Prints its progress as fractions.

numba's cache records module names, so the add-on is loaded under the name that it has in Blender.
"""

import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path


def main(package: str, cache: str) -> None:
    names = package.split(".")
    for depth in range(1, len(names) + 1):
        spec = importlib.machinery.ModuleSpec(".".join(names[:depth]), None, is_package=True)
        spec.submodule_search_locations = [str(Path(__file__).parents[1])] if depth == len(names) else []
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{package}.core.base.native.cache").set_cache_root(Path(cache))
    for progress in importlib.import_module(f"{package}.core.jobs.warm_up").warm_up():
        print(progress.fraction, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
