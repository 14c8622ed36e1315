"""The rows of the audit's list. A sidebar is narrow, so a name shows only what sets it apart from its neighbors."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..audit.findings import Audit, Finding

WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")
EXTENSION = re.compile(r"(?<=.)\.[A-Za-z]{3,4}$")


class Row(NamedTuple):
    place: int
    name: str
    first_finding: int  # its own, or the first under a material's heading
    lone_name: str = ""  # for a list that is not grouped
    is_heading: bool = False


def _shared_count(lists: Sequence[Sequence[str]]) -> int:
    """How many words, or letters, they all start with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def telling_parts(names: Sequence[str]) -> list[str]:
    """Leave out the words that all names start or end with."""
    split = [WORD.findall(name) for name in names]
    shortest = min(map(len, split), default=0)
    start = min(_shared_count(split), shortest - 1)
    end = min(_shared_count([words[::-1] for words in split]), shortest - 1 - start)
    if len(names) < 2 or not shortest:
        return list(names)
    # Blender's glTF importer names a combined map "hull_metal-hull_rough", so the start can come again.
    again = re.compile(r"(?<=[\W_])" + re.escape("".join(split[0][:start])))
    return [
        again.sub("", "".join(words[start : len(words) - end])).rstrip("_-. ") or name
        for words, name in zip(split, names, strict=True)
    ]


def shortened(name: str, others: Iterable[str], room: int) -> str:
    """Blender would cut off the end. We keep both ends, or else the place where it differs from the likest other."""
    if len(name) <= room:
        return name
    head = room // 2
    tail = room - 1 - head
    alike = [each for each in others if each != name and (each[:head], each[-tail:]) == (name[:head], name[-tail:])]
    if not alike:
        return f"{name[:head]}…{name[-tail:]}"
    start = max(_shared_count([name, each]) for each in alike) - room // 3
    return f"…{name[start:]}" if len(name) - start < room else f"…{name[start : start + room - 2]}…"


def _names(findings: Sequence[Finding]) -> list[str]:
    titles = [finding.texture.title for finding in findings]
    stems = [EXTENSION.sub("", title) for title in titles]
    return telling_parts(stems if len(set(stems)) == len(titles) else titles)


def _groups(audit: Audit) -> dict[str, list[Finding]]:
    """By material, with faults first. An image that materials share is listed under the first of them."""
    groups, listed = {}, set[Finding]()
    for material, findings in audit.by_material.items():
        if new := [finding for finding in findings if finding not in listed]:
            groups[material] = sorted(new, key=lambda finding: not finding.faults)
            listed.update(new)
    return dict(sorted(groups.items(), key=lambda group: not group[1][0].faults))


def rows_of(audit: Audit) -> list[Row]:
    """A row for each finding, in their order, and then a heading for each material if that groups them."""
    groups, numbers = _groups(audit), {finding: number for number, finding in enumerate(audit.findings)}
    among_all, has_headings = _names(audit.findings), 1 < len(groups) < len(audit.findings)
    rows: list[Row] = []
    for material, findings in zip(telling_parts(list(groups)), groups.values(), strict=True):
        first = numbers[findings[0]]
        if has_headings:
            rows.append(Row(len(rows), material or "No material", first, is_heading=True))
        names = _names(findings) if findings[1:] else [among_all[first]]
        for finding, name in zip(findings, names, strict=True):
            rows.append(Row(len(rows), name, numbers[finding], among_all[numbers[finding]]))
    return sorted(rows, key=lambda row: (row.is_heading, row.first_finding))
