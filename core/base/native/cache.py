"""Where compiled kernels are kept.

numba notices edits to a kernel's own file only, and its cache is tied to the package's name. So each kernel module
gets a folder named after the package and the text of all that it is allowed to import: its own tier and the earlier
ones. No import is parsed, so none can be missed.
"""

import hashlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from ..output import check_folder
from ..tiers import TIERS

CORE = Path(__file__).resolve().parents[2]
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
def _tier_digest(tier: str) -> bytes:
    digest = hashlib.sha256()
    for path in sorted((CORE / tier).rglob("*.py")):
        digest.update(path.relative_to(CORE).as_posix().encode())
        digest.update(path.read_bytes())
    return digest.digest()


@cache
def fingerprint(module: Path) -> str:
    """Hash all that the kernels of a module in `core` can depend on."""
    own_tier = module.resolve().relative_to(CORE).parts[0]
    flags = [os.environ.get(name, "") for name in ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME")]
    digest = hashlib.sha256(repr((__name__, sys.version, flags)).encode())
    for tier in TIERS[: TIERS.index(own_tier) + 1]:
        digest.update(_tier_digest(tier))
    return digest.hexdigest()[:16]
