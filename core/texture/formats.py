"""The one table of texture formats. Importing this module loads no numpy."""

from dataclasses import dataclass

from .mips.sizes import level_sizes

ASTC_BLOCKS = (
    *((4, 4), (5, 4), (5, 5), (6, 5), (6, 6), (8, 5), (8, 6)),
    *((8, 8), (10, 5), (10, 6), (10, 8), (10, 10), (12, 10), (12, 12)),
)
TRANSCODED = 0, 0  # Basis Universal has no code of its own: an engine turns it into a format that its GPU has


@dataclass(frozen=True)
class Format:
    name: str
    label: str
    block_bytes: int
    channels: int  # of RGBA, from the front
    vulkan: tuple[int, ...]  # the linear code, then the sRGB one if there is one
    dxgi: tuple[int, ...] = ()
    four_cc: tuple[bytes, ...] = ()  # the first is the one we write
    block: tuple[int, int] = (4, 4)
    is_float: bool = False
    is_signed: bool = False
    is_written: bool = True  # the others are only read

    @property
    def family(self) -> str:
        if self.vulkan == TRANSCODED:
            return "basis"
        return next((name for name in ("bc", "astc", "etc", "eac") if self.name.startswith(name)), "plain")

    @property
    def is_etc1s(self) -> bool:
        return self.name.startswith("etc1s")

    @property
    def has_srgb(self) -> bool:
        return len(self.vulkan) > 1

    @property
    def word_bytes(self) -> int:
        """The size of one channel of a plain texel. Compressed blocks are strings of single bytes."""
        return self.block_bytes // self.channels if self.family == "plain" else 1

    @property
    def dtype(self) -> str:
        """The numpy type of the levels that are encoded to it and decoded from it."""
        return "float32" if self.is_float else f"uint{8 * self.word_bytes}"

    @property
    def value_range(self) -> tuple[float, float]:
        if not self.is_float:
            return 0, 1
        highest = 3.4e38 if self.word_bytes == 4 else 65504  # of single and of half floats
        return -highest if self.family == "plain" else 0, highest

    @property
    def word_dtype(self) -> str:
        """The numpy type of a plain texel's channels as a file holds them."""
        return f"<{'f' if self.is_float else 'u'}{self.word_bytes}"

    @property
    def bits_per_texel(self) -> float:
        return 8 * self.block_bytes / (self.block[0] * self.block[1])

    def block_counts(self, width: int, height: int) -> tuple[int, int]:
        return -(-width // self.block[0]), -(-height // self.block[1])

    def level_bytes(self, width: int, height: int) -> int:
        across, down = self.block_counts(width, height)
        return across * down * self.block_bytes

    def chain_bytes(self, width: int, height: int, mips: bool = True) -> int:
        return sum(self.level_bytes(*size) for size in level_sizes(width, height)[: None if mips else 1])


def _d3d9(number: int) -> tuple[bytes]:
    """A legacy DDS names wide formats by their D3DFORMAT number, in place of four letters."""
    return (number.to_bytes(4, "little"),)


FORMATS = {
    each.name: each
    for each in (
        Format("bc1", "BC1", 8, 3, (131, 132), (71, 72), (b"DXT1",)),
        Format("bc1a", "BC1 with 1-bit alpha", 8, 4, (133, 134), (71, 72), (b"DXT1",)),
        Format("bc2", "BC2", 16, 4, (135, 136), (74, 75), (b"DXT3", b"DXT2")),
        Format("bc3", "BC3", 16, 4, (137, 138), (77, 78), (b"DXT5", b"DXT4")),
        Format("bc4", "BC4", 8, 1, (139,), (80,), (b"ATI1", b"BC4U")),
        Format("bc5", "BC5", 16, 2, (141,), (83,), (b"ATI2", b"BC5U")),
        Format("bc6h", "BC6H", 16, 3, (143,), (95,), is_float=True),
        Format("bc7", "BC7", 16, 4, (145, 146), (98, 99)),
        *(
            Format(f"astc-{x}x{y}", f"ASTC {x}×{y}", 16, 4, (157 + 2 * index, 158 + 2 * index), block=(x, y))
            for index, (x, y) in enumerate(ASTC_BLOCKS)
        ),
        Format("etc2-rgb", "ETC2 RGB", 8, 3, (147, 148)),
        Format("etc2-rgba", "ETC2 RGBA", 16, 4, (151, 152)),
        Format("eac-r", "EAC R", 8, 1, (153,)),
        Format("eac-rg", "EAC RG", 16, 2, (155,)),
        Format("uastc", "UASTC", 16, 4, TRANSCODED),
        Format("etc1s", "ETC1S", 8, 3, TRANSCODED),
        Format("etc1s-alpha", "ETC1S with alpha", 16, 4, TRANSCODED),
        Format("r8", "R8", 1, 1, (9,), (61,), block=(1, 1)),
        Format("rgba8", "RGBA8", 4, 4, (37, 43), (28, 29), block=(1, 1)),
        Format("r16", "R16", 2, 1, (70,), (56,), block=(1, 1)),
        Format("rgba16", "RGBA16", 8, 4, (91,), (11,), _d3d9(36), block=(1, 1)),
        Format("rgba16f", "RGBA16F", 8, 4, (97,), (10,), _d3d9(113), block=(1, 1), is_float=True),
        Format("r32f", "R32F", 4, 1, (100,), (41,), _d3d9(114), block=(1, 1), is_float=True),
        Format("rgba32f", "RGBA32F", 16, 4, (109,), (2,), _d3d9(116), block=(1, 1), is_float=True),
        Format("bc4-signed", "BC4 signed", 8, 1, (140,), (81,), (b"BC4S",), is_signed=True, is_written=False),
        Format("bc5-signed", "BC5 signed", 16, 2, (142,), (84,), (b"BC5S",), is_signed=True, is_written=False),
        Format("bc6h-signed", "BC6H signed", 16, 3, (144,), (96,), is_float=True, is_signed=True, is_written=False),
        Format("etc2-a1", "ETC2 with 1-bit alpha", 8, 4, (149, 150), is_written=False),
        Format("bgra8", "BGRA8", 4, 4, (44, 50), (87, 91), block=(1, 1), is_written=False),
    )
}
WRITTEN_FORMATS = [name for name, each in FORMATS.items() if each.is_written]
