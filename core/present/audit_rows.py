"""The rows of the audit's list. A sidebar is narrow, so a name shows only what sets it apart from its neighbors."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from ..audit.findings import Audit, Finding

WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")


class Row(NamedTuple):
    place: int
    material: str
    name: str
    is_first: bool  # of its material's


def _shared_count(lists: Sequence[list[str]]) -> int:
    """How many words they all start with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def telling_parts(names: Sequence[str]) -> list[str]:
    """Leave out the words that all names start or end with."""
    split = [WORD.findall(name) for name in names]
    shortest = min(map(len, split), default=0)
    start = min(_shared_count(split), shortest - 1)
    end = min(_shared_count([words[::-1] for words in split]), shortest - 1 - start)
    if len(names) < 2 or not shortest:
        return list(names)
    return [
        "".join(words[start : len(words) - end]).rstrip("_-. ") or name
        for words, name in zip(split, names, strict=True)
    ]


def rows_of(audit: Audit) -> list[Row]:
    """In the findings' order. An image that materials share is listed under the first of them."""
    rows: dict[Finding, Row] = {}
    for material, findings in zip(telling_parts(list(audit.by_material)), audit.by_material.values(), strict=True):
        new = [finding for finding in findings if finding not in rows]
        for finding, name in zip(new, telling_parts([each.texture.title for each in new]), strict=True):
            rows[finding] = Row(len(rows), material, name, finding is new[0])
    return [rows[finding] for finding in audit.findings]
