"""Where compiled kernels are kept.

A kernel is compiled with all that it calls, and records the package's name. So it is kept in a folder named after the
package and the text of all that it is allowed to import: its own tier and the earlier ones. No import is parsed, so
none can be missed. Names are short hashes, since Windows refuses paths of 260 characters.
"""

import hashlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from ..errors import explain
from ..output import check_folder
from ..tiers import TIERS

CORE = Path(__file__).resolve().parents[2]
_chosen_root: Path | None = None
complaints: list[str] = []  # why kernels could not be saved


def set_cache_root(folder: Path) -> None:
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


def complain(reason: str) -> None:
    if not complaints:
        print(
            f"Mipscope cannot save its compiled code, so it compiles on every start. {reason}, "
            "or choose another folder with --cache-dir",
            file=sys.stderr,
        )
    complaints.append(reason)


@cache
def _writable(folder: Path) -> Path:
    try:
        check_folder(folder)
    except OSError as error:
        complain(explain(error))
        return Path(_session_folder().name)
    return folder


@cache
def _session_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mipscope-", ignore_cleanup_errors=True)


def short_hash(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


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
    return short_hash(__name__, sys.version, flags, *map(_tier_digest, TIERS[: TIERS.index(own_tier) + 1]))
