"""What a glTF file costs to download, and what its textures take on a GPU."""

from contextlib import suppress
from typing import NamedTuple

from ...base.errors import InputError
from ...texture.containers.headers import FileBytes
from ...texture.containers.ktx2 import read_ktx2
from ...texture.formats import FORMATS
from ...texture.image_reading import read_header
from .document import KTX2, Document, ImageFile, sources_of


class Weight(NamedTuple):
    """In bytes."""

    download: int  # of the whole file, and of those that it names
    textures: int  # their part of that
    memory: int


def memory_of(file: ImageFile) -> int:
    """A browser unpacks any image but KTX2 to RGBA, and makes its mips. 0 for one that we cannot read."""
    with suppress(InputError):
        if file.mime_type == KTX2:
            return read_ktx2(FileBytes(file.data, "")).nbytes
        header = read_header(bytes(file.data), "")
        return FORMATS["rgba8"].chain_bytes(header.width, header.height)
    return 0


def weight_of(document: Document, download: int) -> Weight:
    """A viewer loads a texture's most advanced image, and not its fallback."""
    loaded = {sources[-1]["source"] for sources in map(sources_of, document.array("textures")) if sources}
    textures = sum(len(image.data) for image in document.images)
    return Weight(download, textures, sum(memory_of(document.images[index]) for index in loaded))
