"""How many threads there is memory for. Each holds a few versions of one texture, which no cache can drop."""

from collections.abc import Iterable
from typing import TypeVar

from ..base.memo import budget_bytes
from ..base.memory import available_bytes
from ..base.tasks import Job, set_thread_limit, thread_count
from ..scene.texture import Texture

Result = TypeVar("Result")
HELD_VERSIONS = 2  # in a texture's loaded bytes; measured as 1.3


def threads_for(textures: Iterable[Texture]) -> int:
    largest, free = max((texture.loaded_bytes for texture in textures), default=0), available_bytes()
    room = max(free - budget_bytes(), free // 2)  # the cache may be full already
    return max(min(thread_count(), room // max(HELD_VERSIONS * largest, 1)), 1)


def with_threads(count: int, job: Job[Result]) -> Job[Result]:
    """Between the job's slices, others have all threads again."""
    try:
        while True:
            usual = thread_count()
            set_thread_limit(count)
            try:
                progress = next(job)
            except StopIteration as finished:
                result: Result = finished.value
                return result
            finally:
                set_thread_limit(usual)
            yield progress
    finally:
        job.close()
