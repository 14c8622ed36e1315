"""The sizes of a mip chain's levels."""


def level_size(width: int, height: int, level: int) -> tuple[int, int]:
    return max(1, width >> level), max(1, height >> level)


Size = tuple[int, int]  # width, height


def level_count(width: int, height: int) -> int:
    return max(width, height).bit_length()


def level_sizes(width: int, height: int) -> list[tuple[int, int]]:
    return [level_size(width, height, level) for level in range(level_count(width, height))]
