"""The cache stays within the memory that is really there."""

import numpy as np
import psutil
import pytest
from building import camera, detailed, file_image, quad
from mipscope.core.audit import crew
from mipscope.core.base import memo, memory, tasks
from mipscope.core.scene.texture import Texture


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/farm/job", "farm/memory.max"), ("4:memory:/farm/job", "memory/farm/job/memory.limit_in_bytes")],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{psutil.Process().memory_info().rss + 10**8}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"3:cpu:/\n{line}\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    assert memory.available_bytes() == pytest.approx(10**8, rel=0.05)
    with_others = psutil.Process().memory_info().rss + 6 * 10**7
    (tmp_path / file).with_name("memory.stat").write_text(f"file 999\nanon {with_others}\ntotal_rss {with_others}\n")
    assert memory.available_bytes() == pytest.approx(4 * 10**7, rel=0.1)


def test_an_audit_takes_no_more_threads_than_have_room_for_a_texture(monkeypatch):
    monkeypatch.setattr(crew, "available_bytes", lambda: 25 * 10**8)
    monkeypatch.setattr(crew, "budget_bytes", lambda: 10**9)
    monkeypatch.setattr(tasks, "_thread_limit", 16)
    textures = [Texture("", "", "", side, side, True, True, False, None) for side in (1024, 4096, 16384)]
    assert [crew.threads_for(textures[:count]) for count in range(4)] == [16, 16, 2, 1]
    job = crew.with_threads(2, (tasks.thread_count() for _ in range(2)))
    assert [(within, tasks.thread_count()) for within in job] == [(2, 16)] * 2


def test_work_goes_on_where_no_thread_can_be_started(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(tasks._thread, "start_new_thread", refuse)
    monkeypatch.setattr(tasks, "_thread_limit", 4)
    assert tasks.parallel(abs, range(-3, 3)) == [3, 2, 1, 0, 1, 2]


def test_the_longest_unused_goes_first():
    memo.forget_all()
    memo.set_budget(250)
    for key in "abac":
        memo.remember(key, lambda: np.zeros(100, np.uint8))
    memo.set_budget(0)
    assert [memo.recall(key) is not None for key in "abc"] == [True, False, True]


def test_a_small_cache_gives_the_same_advice(scene, audit, tmp_path):
    for index in range(4):
        quad(file_image(tmp_path / f"{index}.png", detailed(256, index)), 0.25, (index / 4 - 0.375, 0, 0))
    camera()
    assert audit("--cache-mb", 1)["textures"] == audit()["textures"]
