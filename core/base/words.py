"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    """Return "1 view" or "3 views". The noun must form its plural with an s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def byte_count(count: float) -> str:
    """In the unit that fits: "340 B", "87 kB" or "1.4 MB"."""
    for unit, size in ("GB", 1e9), ("MB", 1e6), ("kB", 1e3):
        if count >= 0.9995 * size:
            return f"{count / size:.{1 if count < 99.95 * size else 0}f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} B"
