"""Jobs and threads.

A job is a generator that yields Progress between short slices of work and returns its result.
Threads start and end inside a slice, so none is alive while Blender runs.
"""

import _thread
import os
import time
from collections.abc import Callable, Generator, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
SLICE_SECONDS = 0.025


class Progress(NamedTuple):
    label: str
    fraction: float
    is_waiting: bool = False  # for another process, so there is no use in asking again at once


Job = Generator[Progress, None, Result]

_thread_limit = 0
_is_worker = ContextVar("is_worker", default=False)
_is_sliced = ContextVar("is_sliced", default=False)


def set_thread_limit(count: int) -> None:
    """Zero means every core that this process may use."""
    global _thread_limit
    _thread_limit = count


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _thread_limit or cores or 1


def fan_out(label: str, work: Callable[[Item], Result], items: Sequence[Item]) -> Job[list[Result]]:
    """Apply `work` to every item on all threads; the results keep the items' order."""
    results: list[Result] = []
    while len(results) < len(items):
        # Joining idles threads, so only someone who waits on us gets short slices.
        seconds = SLICE_SECONDS if _is_sliced.get() else 1.0
        results += _run_slice(work, items[len(results) :], time.perf_counter() + seconds)
        yield Progress(label, len(results) / len(items))
    return results


def parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like fan_out, in one go."""
    return _run_slice(work, items, float("inf"))


def _run_slice(work: Callable[[Item], Result], items: Sequence[Item], deadline: float) -> list[Result]:
    """Work through `items` from the front until the deadline, and return the results so far."""
    helper_count = min(thread_count(), len(items)) - 1
    if len(items) == 1:
        return [work(items[0])]  # not as a worker: it may use the other threads itself
    pending = iter(range(len(items)))
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def pull() -> None:
        token = _is_worker.set(True)
        try:
            for index in pending:
                results[index] = work(items[index])
                if errors or time.perf_counter() > deadline:
                    break
        except BaseException as error:
            errors.append(error)
        finally:
            _is_worker.reset(token)

    def help_out(busy: _thread.LockType) -> None:
        pull()
        busy.release()

    helpers = [_thread.allocate_lock() for _ in range(0 if _is_worker.get() else helper_count)]
    for busy in helpers:
        busy.acquire()
        try:  # a `threading.Thread` would have us wait until it runs, which is a tenth of a short frame
            _thread.start_new_thread(help_out, (busy,))
        except RuntimeError:  # a limit on memory or on threads leaves no room for it, so the others do its share
            busy.release()
    pull()
    for busy in helpers:
        busy.acquire()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(results))]


def side_by_side(label: str, jobs: Sequence[Job[Result]]) -> Job[list[Result]]:
    """Run jobs that each keep to one thread, as many at a time as there are threads."""
    results: dict[int, Result] = {}
    fractions = [0.0] * len(jobs)

    def go_on(deadline: float, index: int) -> None:
        try:
            fractions[index] = next(jobs[index]).fraction
            while time.perf_counter() < deadline:
                fractions[index] = next(jobs[index]).fraction
        except StopIteration as finished:
            results[index], fractions[index] = finished.value, 1.0

    while waiting := [index for index in range(len(jobs)) if index not in results]:
        parallel(partial(go_on, time.perf_counter() + SLICE_SECONDS), waiting[: thread_count()])
        yield Progress(label, sum(fractions) / len(jobs))
    return [results[index] for index in range(len(jobs))]


def spans(count: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def portion(job: Job[Result], start: float, end: float, label: str = "") -> Job[Result]:
    """Run `job` as the stretch of a larger job's progress from `start` to `end`."""
    try:
        while True:
            try:
                progress = next(job)
            except StopIteration as finished:
                result: Result = finished.value
                return result
            yield Progress(label or progress.label, start + (end - start) * progress.fraction)
    finally:
        job.close()


def nth(job: Job[Result], index: int, count: int, label: str = "") -> Job[Result]:
    """Run `job` as one of `count` equal steps."""
    return portion(job, index / count, (index + 1) / count, label)


def drain(job: Job[Result], watch: Callable[[Progress], Any] = lambda progress: None) -> Result:
    """Run a job to its end."""
    while True:
        try:
            watch(next(job))
        except StopIteration as finished:
            result: Result = finished.value
            return result


def advance(job: Job[Any]) -> Progress:
    """Run a job for about one slice. Raises StopIteration, with its result, when it ends."""
    deadline = time.perf_counter() + SLICE_SECONDS / 2
    token = _is_sliced.set(True)
    try:
        progress = next(job)
        while time.perf_counter() < deadline and not progress.is_waiting:
            progress = next(job)
        return progress
    finally:
        _is_sliced.reset(token)
