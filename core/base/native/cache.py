"""Where compiled kernels are kept.

numba notices edits to a kernel's own file only, and its cache is tied to the package's name. So each
kernel module gets a folder named after the package and the text of every module that it imports.
"""

import hashlib
import os
import re
import sys
import tempfile
from functools import cache
from pathlib import Path

from ..output import check_folder

CORE = Path(__file__).resolve().parents[2]
_RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\w*)", re.MULTILINE)
_chosen_root: Path | None = None


def set_cache_root(folder: Path) -> None:
    """Choose the folder, before the first kernel module is imported."""
    global _chosen_root
    _chosen_root = folder


def cache_root() -> Path:
    return _writable(_chosen_root or Path(os.environ.get("MIPSCOPE_CACHE_DIR") or _user_cache() / "mipscope"))


def _user_cache() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home())
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


@cache
def _writable(folder: Path) -> Path:
    try:
        check_folder(folder)
    except OSError:
        print(
            f'Mipscope cannot write to "{folder}", so it compiles on every start. '
            "Make that folder writable, or choose another with --cache-dir",
            file=sys.stderr,
        )
        return Path(_session_folder().name)
    return folder


@cache
def _session_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mipscope-", ignore_cleanup_errors=True)


@cache
def _text_and_imports(module: Path) -> tuple[bytes, list[Path]]:
    text = module.read_bytes()
    found = [
        module.parents[len(dots) - 1].joinpath(*(path or name).decode().split(".")).with_suffix(".py")
        for dots, path, name in _RELATIVE_IMPORT.findall(text)
    ]
    return text, [path for path in found if path.is_file()]


@cache
def fingerprint(module: Path) -> str:
    """Hash a module with all that it imports from this package."""
    reached = [module]
    for each in reached:
        reached += [path for path in dict.fromkeys(_text_and_imports(each)[1]) if path not in reached]
    flags = [os.environ.get(name, "") for name in ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME")]
    digest = hashlib.sha256(repr((__name__, sys.version, flags)).encode())
    for each in reached:
        digest.update(_text_and_imports(each)[0])
    return digest.hexdigest()[:16]
