"""What the DDS and KTX2 readers share: nothing in a header is trusted until it is checked."""

import struct
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.limits import check_image_size
from ..formats import Format
from ..mips.sizes import level_count, level_sizes


class FileBytes:
    def __init__(self, data: Any, name: str) -> None:
        self._data, self.name = data, name

    def damaged(self, cause: str) -> InputError:
        return InputError(f'"{self.name}" is damaged: {cause}. Export it again')

    def unsupported(self, feature: str) -> InputError:
        return InputError(
            f'"{self.name}" {feature}, which Mipscope does not read. Use a plain 2D BC, ASTC, ETC2 or Basis file'
        )

    def take(self, offset: int, length: int, what: str) -> bytes:
        if offset + length > len(self._data):
            raise self.damaged(f"it is cut off within {what}")
        return bytes(self._data[offset : offset + length])

    def fields(self, layout: str, offset: int) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(offset, struct.calcsize(layout), "its header"))

    def level_lengths(self, format: Format, width: int, height: int, count: int) -> list[int]:
        check_image_size(f'"{self.name}"', width, height)
        if count > level_count(width, height):
            raise self.damaged(f"it claims {count} levels, and {width}×{height} has {level_count(width, height)}")
        return [format.level_bytes(*size) for size in level_sizes(width, height)[: max(count, 1)]]


def as_level(data: bytes, format: Format) -> Array:
    return np.frombuffer(data, np.uint8).reshape(-1, format.block_bytes)
