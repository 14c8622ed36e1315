"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    """Return "1 view" or "3 views". The noun must form its plural with an s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
