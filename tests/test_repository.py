"""A repository that holds the zips for several Pythons gives a real Blender the one that it needs."""

import json

import build_zip
from window import REAL_BLENDER_MARKS, blender

pytestmark = REAL_BLENDER_MARKS


def test_blender_installs_the_zip_for_its_python(tmp_path):
    served, profile, pythons = tmp_path / "served", tmp_path / "profile", build_zip.PYTHONS["linux-x64"]
    sizes = [build_zip.build("linux-x64", python, served).stat().st_size for python in pythons]
    assert max(sizes) < 100e6  # one Python's wheels

    def extension(*arguments):
        return blender(profile, "--offline-mode", "-c", "extension", *arguments)

    assert "duplicate" not in extension("server-generate", "--repo-dir", served).stdout
    listed = json.loads((served / "index.json").read_text("utf-8"))["data"]
    assert sorted(each["python_versions"] for each in listed) == [[python] for python in pythons]

    extension("repo-add", "ours", "--url", (served / "index.json").as_uri(), "--clear-all")
    assert "http" not in extension("repo-list").stdout  # so that going online reads only our folder
    blender(profile, "--online-mode", "-c", "extension", "install", "--sync", "--enable", "mipscope")
    loading = "import numba, llvmlite.binding, PIL.Image; assert 'extensions' in numba.__file__"
    blender(profile, "-b", "--python-exit-code", 1, "--python-expr", loading)
