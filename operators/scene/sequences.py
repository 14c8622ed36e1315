"""Which file of an image sequence a node shows. The last digits before a file's suffix are its frame number."""

import os
import re
from pathlib import Path
from typing import Any


def _split(path: str) -> tuple[str, str, str]:
    """Return what comes before a file name's number, its digits, and what follows."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if match := re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", stem):
        return match[1], match[2], match[3] + suffix
    return stem, "", suffix


def numbered_path(path: str, number: int) -> str:
    head, digits, tail = _split(path)
    return os.path.join(os.path.dirname(path), head + str(max(number, 0)).zfill(len(digits)) + tail)


def shown_number(image_user: Any, frame: int) -> int:
    """As Blender's BKE_image_user_frame_get: before its start, a sequence shows the file before its first."""
    duration: int = image_user.frame_duration
    if not duration:
        return 0
    step: int = frame - image_user.frame_start + 1
    step = (step - 1) % duration + 1 if image_user.use_cyclic else min(max(step, 0), duration)
    return step + int(image_user.frame_offset)


def numbers_on_disk(path: str, image_user: Any) -> list[int]:
    """Those that the node can show. A duration of 1 is Blender's default and says nothing, so it gives all."""
    head, _, tail = _split(path)
    pattern, folder = re.compile(f"{re.escape(head)}([0-9]+){re.escape(tail)}"), Path(path).parent
    numbers = {int(match[1]) for each in folder.glob("*") if (match := pattern.fullmatch(each.name))}
    if image_user.frame_duration != 1:
        first = shown_number(image_user, image_user.frame_start - (0 if image_user.use_cyclic else 1))
        last = shown_number(image_user, image_user.frame_start + image_user.frame_duration - 1)
        numbers = {number for number in numbers if max(first, 0) <= number <= max(last, 0)}
    return sorted(number for number in numbers if os.path.isfile(numbered_path(path, number)))
