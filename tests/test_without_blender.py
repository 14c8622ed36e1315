"""On a Python that has no bpy, the sampler works, and a command says what it lacks."""

import subprocess

import checkout
import pytest

pytestmark = pytest.mark.only_if(not checkout.HAS_BPY, reason="for the Pythons that Blender is not built for")


@pytest.mark.parametrize("arguments", [["lesson"], ["optimize", "ship.gltf", "--out", "ship.glb"]])
def test_a_command_names_the_pythons_that_have_blender(arguments, tmp_path):
    done = subprocess.run([*checkout.command_line(), *arguments], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 2 and "Python 3.11 and 3.13" in done.stderr and "Traceback" not in done.stderr


def test_the_manuals_example_runs():
    manual = (checkout.ROOT / "docs/python.md").read_text("utf-8")
    example = manual.partition("```python")[2].partition("```")[0]
    assert "assert" in example
    exec(example, {})
