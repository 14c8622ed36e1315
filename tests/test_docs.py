"""The manual's commands and examples run, in its order, and its links lead somewhere."""

import re
import shlex

import building
import pytest
from checkout import ROOT
from mipscope.core.present.catalog import OVERLAYS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, scene, cli, tmp_path, monkeypatch):
    building.quad(building.file_image(tmp_path / "textures/wood.png", building.smooth(128)))
    building.camera(type="PERSP", at=(0, 0, 30))
    building.save_blend(tmp_path / "scene.blend")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))  # where Blender 4 looks for relative paths
    for language, text in blocks(page):
        if language == "toml":
            (tmp_path / "rules.toml").write_text(text)
        elif language == "python":
            exec(text, {})
        for program, *arguments in map(shlex.split, text.splitlines() if language == "sh" else ()):
            code, _, said = cli(*arguments)
            assert (program, code) == ("mipscope", 0), said


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_overlay_is_described():
    assert [name for name in OVERLAYS if f"`{name}`" not in (ROOT / "docs/checking.md").read_text("utf-8")] == []
