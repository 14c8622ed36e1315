"""Tables as plain text."""

from collections.abc import Iterable, Sequence


def columns(header: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> list[str]:
    """The first `words` columns are set to the left, the figures after them to the right."""
    lines = [list(map(str, line)) for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = ["<" if index < words else ">" for index in range(len(widths))]
    return ["  ".join(map("{:{}{}}".format, line, sides, widths)).rstrip() for line in lines]
