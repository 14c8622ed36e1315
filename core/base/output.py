"""Files are written whole or not at all, under names that stay inside their folder."""

import csv
import io
import json
import os
import re
import secrets
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import InputError

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]+|[. ]+$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
LONGEST_NAME_BYTES = 200
SIGNATURE_BYTES = 4096
HELD_FILE_SECONDS = 2.0


def _draft_in(folder: Path) -> Path:
    return folder / f".mipscope-{secrets.token_hex(6)}.part"


def _replace(draft: Path, path: Path) -> None:
    """Windows replaces no file that is open, and virus scanners and engines open each new one for a moment."""
    deadline = time.monotonic() + HELD_FILE_SECONDS
    while True:
        try:
            return os.replace(draft, path)
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                raise PermissionError(error.errno, "it is open in another program, or read-only") from error
            time.sleep(0.02)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a temporary path that becomes `path` if the block succeeds."""
    draft = _draft_in(path.parent)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            _replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, f"cannot be written ({error.strerror or error})", str(path)) from error


def check_folder(folder: Path) -> None:
    """Fail now rather than after the work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft = _draft_in(folder)  # not `tempfile`, which on Windows retries a refusal almost forever
        draft.touch()
        draft.unlink()
    except OSError as error:
        raise OSError(error.errno, f"cannot be written to ({error.strerror})", str(folder)) from error


def write_bytes(path: Path, pieces: Iterable[Any]) -> None:
    with whole_file(path) as draft, draft.open("wb") as file:
        file.writelines(pieces)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    write_bytes(path, [text.encode(encoding, "backslashreplace")])


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def safe_name(name: str) -> str:
    """Make a user's name fit to be one file name on any system."""
    short = name.encode(errors="replace")[:LONGEST_NAME_BYTES].decode(errors="ignore")
    safe = _UNSAFE.sub("_", short) or "_"
    return f"_{safe}" if _WINDOWS_DEVICE.match(safe) else safe


class UniqueNames:
    """Hands out safe names that differ even where the file system ignores case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, *parts: str) -> str:
        """The parts before the last are folders."""
        stem = candidate = "/".join(map(safe_name, parts))
        number = 1
        while folded(candidate) in self._taken:
            number += 1
            candidate = f"{stem}-{number}"
        self._taken.add(folded(candidate))
        return candidate


def folded(name: str) -> str:
    """Equal for names that differ only in case, or in whether their accents are composed, as macOS's are not."""
    return unicodedata.normalize("NFC", name.casefold())


def refuse_foreign(path: Path, signature: str) -> None:
    """Keep a file that is in the way, unless its beginning shows that we wrote it."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if not re.search(signature.encode(), file.read(SIGNATURE_BYTES)):
                raise InputError(f'"{path}" was not written by Mipscope, so it is kept. Move it, or write elsewhere')


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe; the BOM tells it of UTF-8."""
    text = io.StringIO()
    safe = ([f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text).writerows([header, *safe])
    write_text(path, text.getvalue(), "utf-8-sig")
