"""The zips' list of wheels, and the rule that CI skips nothing for want of a tool."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import requires

import build_zip
import pytest
from checkout import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

IN_BLENDER = {"bpy", "numpy", "zstandard"}


@pytest.mark.parametrize("platform", build_zip.PLATFORMS)
def test_a_zip_holds_every_dependency_that_blender_lacks(platform):
    tested = build_zip.tested_versions(platform)
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    direct = {canonicalize_name(each.name): each for each in map(Requirement, ours)}
    for name in direct.keys() - IN_BLENDER:
        assert tested[name] in direct[name].specifier

    is_windows = platform.startswith("windows")
    system = {
        "extra": "",
        "platform_system": "Windows" if is_windows else "",
        "sys_platform": "win32" if is_windows else "",
    }
    indirect = [Requirement(line) for name in direct.keys() - IN_BLENDER for line in requires(name) or ()]
    needed = {canonicalize_name(each.name) for each in indirect if not each.marker or each.marker.evaluate(system)}
    assert tested.keys() == (needed | direct.keys()) - IN_BLENDER


SKIPPING_TESTS = """
import pytest

@pytest.mark.only_if(False, reason="for another Blender")
def test_other_version(): assert False

@pytest.mark.only_if(True, reason="for this Blender")
def test_this_version_without_a_tool(): pytest.skip("no tool")

@pytest.mark.skipif(True, reason="no asset")
def test_without_an_asset(): pass
"""


@pytest.mark.standalone
@pytest.mark.parametrize(
    ("ci", "code", "summary"), [("", 0, "4 skipped"), ("true", 1, "1 failed, 1 skipped, 2 errors")]
)
def test_only_ci_refuses_to_skip_for_want_of_a_tool(tmp_path, ci, code, summary):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_skipping.py").write_text(SKIPPING_TESTS)
    (tmp_path / "test_importing.py").write_text("import pytest; pytest.importorskip('no_such_module')")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-c",
        ROOT / "pyproject.toml",
        "--continue-on-collection-errors",
        tmp_path,
    ]
    done = subprocess.run(command, env=os.environ | {"CI": ci}, capture_output=True, text=True, timeout=120)
    assert done.returncode == code and f" {summary} in " in done.stdout, done.stdout
