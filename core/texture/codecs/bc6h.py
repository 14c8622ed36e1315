"""Decodes BC6H. Only OpenImageIO gives its floats, and only from a file."""

import tempfile
from importlib import import_module
from pathlib import Path

from ...base.arrays import Array
from ..containers.dds import dds_pieces
from ..encoded_chain import EncodedChain
from ..formats import Format


def decode_bc6h(blocks: Array, format: Format, width: int, height: int) -> Array:
    """Return float32 RGB, top row first."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blocks.dds")
        path.write_bytes(b"".join(dds_pieces(EncodedChain(format, False, width, height, (blocks,)))))
        file = import_module("OpenImageIO").ImageInput.open(str(path))
        try:
            return file.read_image("float")
        finally:
            file.close()
