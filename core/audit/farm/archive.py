"""One file between two tasks: an .npz archive with a header, a table of records, and their arrays."""

import io
import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.output import whole_file
from ...base.version import VERSION
from .records import Change, as_table, from_table

LAYOUT = 1  # rises with any change to these files within a version of Mipscope
HEADER, TABLE = "mipscope-farm.json", "records.json"
BROKEN_ZIP = BadZipFile, EOFError, OSError, RuntimeError, struct.error, zlib.error
BROKEN_TABLE = AttributeError, ImportError, LookupError, TypeError, ValueError


def write_archive(path: Path, header: Mapping[str, Any], record: Any, change: Change) -> None:
    rows, arrays = as_table(record, change)
    with whole_file(path) as draft, ZipFile(draft, "w") as archive:
        archive.writestr(HEADER, json.dumps({"version": LAYOUT, "mipscope": VERSION, **header}))
        archive.writestr(TABLE, json.dumps(rows))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


class Archive:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped, self.header = zipped, dict(json.loads(zipped.read(HEADER)))

    def _array(self, number: int) -> Array:
        # Read whole, since only that checks its CRC before numpy believes its shape.
        return np.load(io.BytesIO(self._zipped.read(f"{number}.npy")), allow_pickle=False)

    def record(self, change: Change) -> Any:
        return from_table(json.loads(self._zipped.read(TABLE)), self._array, change)


@contextmanager
def open_archive(path: Path, remedy: str) -> Iterator[Archive]:
    """`remedy` says how the file is made."""
    if not path.is_file():
        raise InputError(f'There is no file "{path}". {remedy}')
    with path.open("rb") as file:
        try:
            archive = Archive(ZipFile(file))
            if (archive.header["version"], version := archive.header["mipscope"]) != (LAYOUT, VERSION):
                raise InputError(
                    f'"{path}" was written by another Mipscope ({version}), and this is {VERSION}. '
                    "Install the same one on every machine, and write the job again"
                )
            yield archive
        except InputError:
            raise
        except (*BROKEN_ZIP, *BROKEN_TABLE):
            raise InputError(f'"{path}" is damaged, or is no file of a Mipscope job. {remedy}') from None
