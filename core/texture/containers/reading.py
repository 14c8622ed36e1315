"""Opens a DDS or KTX2 file, whatever its name says."""

import mmap
from pathlib import Path

from ...base.errors import InputError
from ..encoded_chain import EncodedChain
from . import dds, ktx2
from .headers import FileBytes


def read_container(path: Path) -> EncodedChain:
    if not path.is_file():
        raise InputError(f'There is no file "{path}". Check the path')
    with path.open("rb") as file:
        start = file.read(len(ktx2.MAGIC))
        if not start.startswith((dds.MAGIC, ktx2.MAGIC)):
            kind = "is KTX version 1" if start.startswith(ktx2.MAGIC[:5] + b"11") else "is not a DDS or KTX2 file"
            raise InputError(f'"{path}" {kind}. Use a DDS or KTX2 file')
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return (dds.read_dds if start.startswith(dds.MAGIC) else ktx2.read_ktx2)(FileBytes(data, str(path)))
