"""Timing and printing, the same for every row."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
REPEATS = 15
PATIENCE_SECONDS = 6


def best_time(work: Callable[[], Result], repeats: int = REPEATS) -> tuple[float, Result]:
    """The shortest of several runs, which is the one least disturbed, and the last result."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if len(times) >= repeats or (len(times) > 2 and sum(times[1:]) > PATIENCE_SECONDS):
            return min(times), result


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def race_heading(title: str, peer: str) -> None:
    heading(title, "Work", "Mipscope", peer, "Ratio", "Target", "Agreement")


def race_row(work: str, ours: float, theirs: float, target: float, agreement: str, agrees: bool) -> None:
    ratio = f"{theirs / ours:.{0 if theirs > 20 * ours else 2}f}×"
    row(
        work,
        duration(ours),
        duration(theirs),
        ratio,
        f"{target:g}×" + " (missed)" * (theirs / ours < target),
        agreement,
    )
    if not agrees:
        raise SystemExit(f"The outputs of {work} do not agree, so the times mean nothing")


def limit_row(work: str, seconds: float, limit: float) -> None:
    row(work, duration(seconds), duration(limit) + " (missed)" * (seconds > limit))
