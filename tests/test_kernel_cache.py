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


def run(core):
    """Return the kernel's answer in a new process, and whether it came from the cache."""
    environment = os.environ | {"MIPSCOPE_CACHE_DIR": str(core.parent / "cache")}
    total, hits = subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=core.parent, env=environment).split()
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
