"""An image of a scene. Its size is known at once; its pixels are read when first needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.memo import recall, remember
from ..base.tasks import Job
from ..texture.encoded_chain import EncodedChain
from ..texture.mips.chain import MipChain
from ..texture.mips.sizes import level_count
from ..texture.sampling.texels import Texels, widen


class Preview(NamedTuple):
    """The blocks that an engine would hold in place of a source texture."""

    source: "Texture"
    level_count: int
    blocks: Callable[[], Job[EncodedChain]]  # may have to encode
    decode: Callable[[], MipChain]


@dataclass(frozen=True)
class Texture:
    key: str  # the file's identity, or the content's where there is no file
    name: str = field(compare=False)
    file: str = field(compare=False)
    width: int
    height: int
    srgb: bool  # the stored values are sRGB-encoded
    is_color: bool  # as opposed to Non-Color data
    has_alpha: bool
    read: Callable[[], Array] = field(compare=False, repr=False)  # stored values, row 0 at v = 0
    tile: int = 0  # its UDIM number, if it is a tile
    fault: str = ""  # why its pixels are not to be had, if so
    holder: str = field(default="", compare=False)  # the scene file that it came with
    preview: "Preview | None" = field(default=None, compare=False)  # set if it is sampled in another's place
    part: str = field(default="", compare=False, kw_only=True)  # which frame of a sequence or pass of an EXR it is

    @property
    def level_count(self) -> int:
        return self.preview.level_count if self.preview else level_count(self.width, self.height)

    @property
    def original(self) -> "Texture":
        return self.preview.source if self.preview else self

    @property
    def title(self) -> str:
        details = ", ".join(str(detail) for detail in (self.tile, self.part) if detail)
        return f"{self.name} ({details})" if details else self.name

    @property
    def caption(self) -> str:
        return f"{self.title}, {self.width}×{self.height}"

    def chain(self) -> MipChain:
        make = self.preview.decode if self.preview else lambda: MipChain.build(self.read(), self.srgb)
        chain = remember(("chain", self), make)
        # Kernels go by our size, and would read past the end of a smaller image.
        if (chain.width, chain.height, len(chain.levels)) != (self.width, self.height, self.level_count):
            raise InputError(f'"{self.file}" changed while it was in use. Press Refresh, or start again')
        return chain

    def texels(self) -> Texels:
        return remember(("texels", self), lambda: widen(self.chain()))

    @property
    def is_loaded(self) -> bool:
        return recall(("texels", self)) is not None

    @property
    def loaded_bytes(self) -> int:
        """About what its chain and wide form take."""
        return self.width * self.height * 16


def file_key(path: Path) -> str:
    """Changes when the file does, and not with the way to it."""
    status = path.stat()
    return f"{path.resolve()}|{status.st_size}|{status.st_mtime_ns}"
