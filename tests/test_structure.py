"""The rules of the house."""

import ast
import os
import subprocess
import sys
import tomllib
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from checkout import ROOT
from mipscope.core.base.tiers import TIERS
from mipscope.core.base.version import VERSION

LAYERS = "core", "operators", "ui"
SOURCES = [path for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
START = f"import sys; sys.path.append({str(ROOT / 'tools')!r}); import checkout; checkout.load_package()\n"


def module_name(path):
    return ".".join(("mipscope", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            yield (*package, *(node.module or "").split("."))[0]


def test_imports_run_from_ui_to_operators_to_core():
    banned = {"core": {"operators", "ui", "bpy", "gpu", "mathutils", "bmesh"}, "operators": {"ui"}, "ui": set()}
    crossings = {
        path: set(imported(path)) & (banned[path.relative_to(ROOT).parts[0]] | {"mipscope"}) for path in SOURCES
    }
    assert {path: names for path, names in crossings.items() if names} == {}


def imported_modules(path):
    """The files of ours that a file imports, wherever in it."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                files = (base / alias.name).with_suffix(".py"), base.with_suffix(".py"), base / "__init__.py"
                yield next(file for file in files if file.is_file())


IMPORTS = {path: set(imported_modules(path)) for path in SOURCES}


def test_each_tier_of_core_imports_only_from_those_before_it():
    def tier(path):
        return TIERS.index(path.relative_to(ROOT).parts[1])

    tiered = [path for path in SOURCES if path.is_relative_to(ROOT / "core") and path.parent != ROOT / "core"]
    assert [(path, other) for path in tiered for other in IMPORTS[path] if tier(other) > tier(path)] == []


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) >= len(SOURCES)


def test_no_sibling_packages_import_each_other_in_a_circle():
    packages = defaultdict(set)
    for path, others in IMPORTS.items():
        for other in others:
            shared = Path(os.path.commonpath([path, other]))
            ours, theirs = (shared / each.relative_to(shared).parts[0] for each in (path, other))
            packages[ours].add(theirs)
    assert len(list(TopologicalSorter(packages).static_order())) >= len(packages)


def python(script, **environment):
    return subprocess.check_output([sys.executable, "-c", START + script], text=True, env=os.environ | environment)


def test_all_of_core_imports_without_blender():
    imports = "\n".join(f"import {module_name(path)}" for path in SOURCES if path.is_relative_to(ROOT / "core"))
    assert python(imports + "\nprint('bpy' in sys.modules)").strip() == "False"


def test_enabling_loads_nothing_heavy():
    script = "import bpy, mipscope; before = set(sys.modules); mipscope.register()\n"
    script += "print('loaded', *{'numba', 'numpy', 'PIL'} & set(sys.modules) - before)"
    assert "loaded" in python(script).splitlines()


@pytest.mark.standalone
def test_the_warm_up_compiles_every_kernel(tmp_path):
    imports = "\n".join(f"import {module_name(path)}" for path in SOURCES if "@kernel" in path.read_text("utf-8"))
    script = f"""{imports}
from mipscope.core.jobs.warm_up import warm_up
list(warm_up())
ours = [vars(module) for name, module in sys.modules.items() if name.startswith("mipscope")]
print(*(name for names in ours for name, each in names.items() if getattr(each, "signatures", None) == []))"""
    assert python(script).strip() == ""


def test_packages_and_versions_are_listed():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert set(packages) == {"mipscope", *(module_name(path.parent / "__init__.py") for path in SOURCES)}
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))["version"] == VERSION


@pytest.mark.standalone
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installation_runs_outside_the_checkout(tmp_path, route):
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout")
    source = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "clone"], check=True)
        subprocess.run(
            [sys.executable, "-m", "build", "-o", tmp_path, tmp_path / "clone"], check=True, capture_output=True
        )
        (source,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", site, source], check=True)
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert "27.31" in subprocess.check_output(
        [site / "bin/mipscope", "lesson"], cwd=tmp_path, env=environment, text=True
    )
    assert (site / "mipscope/core/present/report.css").exists() and not (site / "mipscope/tests").exists()
