"""A cached kernel must never outlive an edit to what it calls. Each test edits a copy of `core`."""

import os
import shutil
import subprocess
import sys

import pytest
from checkout import ROOT

KERNEL = """
from ..base import below
from ..base.native.jit import kernel
from . import first, second


@kernel
def total():
    return first.VALUE + second.VALUE + below.VALUE
"""
RUN = "from core.texture.summing import total; print(total(), sum(total.stats.cache_hits.values()))"


@pytest.fixture
def core(tmp_path):
    core = shutil.copytree(ROOT / "core", tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__"))
    (core / "texture/summing.py").write_text(KERNEL)
    for name in "texture/first.py", "texture/second.py", "base/below.py":
        (core / name).write_text("VALUE = 1")
    return core


def python(core, script):
    environment = os.environ | {"MIPSCOPE_CACHE_DIR": str(core.parent / "cache")}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.run(command, cwd=core.parent, env=environment, capture_output=True, text=True, check=True)


def run(core):
    """Return the kernel's answer in a new process, and whether it came from the cache."""
    total, hits = python(core, RUN).stdout.split()
    return int(total), int(hits) > 0


@pytest.mark.parametrize("edited", ["texture/second.py", "base/below.py"])
def test_an_edit_to_an_imported_module_compiles_again(core, edited):
    assert run(core) == (3, False)
    (core / edited).write_text("VALUE = 5")
    assert run(core) == (7, False)


def test_an_edit_to_a_later_tier_keeps_the_cache(core):
    assert run(core) == (3, False)
    (core / "scene/later.py").write_text("VALUE = 5")
    assert run(core) == (3, True)


def test_the_cache_survives_a_move_and_its_paths_suit_a_portable_blender_on_windows(core, tmp_path):
    assert run(core) == (3, False)
    (file,) = (tmp_path / "cache").rglob("*.nbc")
    unpacked = r"C:\Users\Firstname Lastname\Downloads" + r"\blender-5.2.2-windows-x64" * 2
    folder = unpacked + r"\portable\extensions\.user\user_default\mipscope\kernels"
    assert len(f"{folder}/{file.relative_to(tmp_path / 'cache')}") < 200  # of 260

    shutil.move(tmp_path / "cache", tmp_path / "moved/cache")
    assert run(shutil.copytree(core, tmp_path / "moved/core", copy_function=shutil.copy)) == (3, True)


def test_a_kernel_that_cannot_be_saved_runs_and_says_so(core, tmp_path):
    run(core)
    (folder,) = (tmp_path / "cache").iterdir()
    shutil.rmtree(folder)
    folder.write_text("in the way")
    done = python(core, RUN)
    assert done.stdout.split() == ["3", "0"]
    assert folder.name in done.stderr and "compiles on every start" in done.stderr


DEFERRED = """
from core.base.native.deferral import NotCompiled, deferring_compiles
from core.texture.summing import total
with deferring_compiles():
    try:
        print(total())
    except NotCompiled as missing:
        print(missing.request)
"""


def test_a_deferred_kernel_is_compiled_by_another_process(core, tmp_path):
    request = python(core, DEFERRED).stdout.strip()
    assert not list(tmp_path.rglob("*.nbc"))
    python(core, f"from core.base.native.deferral import compile_request; compile_request({request})")
    assert python(core, DEFERRED).stdout.strip() == "3"
