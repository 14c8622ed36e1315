import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import other_systems
import pytest

IS_LINUX = sys.platform == "linux"
on_linux = pytest.mark.only_if(IS_LINUX, reason="Under Wine, Blender always picks Vulkan")


@pytest.mark.only_if(bpy.app.version >= (5, 2), reason="Only Blender 5.2 and later can draw without a window")
@pytest.mark.parametrize("backend", [pytest.param("OPENGL", marks=on_linux), "VULKAN"])
def test_the_shaders_draw_what_the_core_computes(backend):
    driver = {"VK_DRIVER_FILES": str(other_systems.vulkan_driver())} if backend == "VULKAN" and IS_LINUX else {}
    command = [sys.executable, Path(__file__).parent / "support/live_check.py", backend]
    printed = subprocess.check_output(command, env=os.environ | driver, text=True)
    shares = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    assert shares.pop("picture") == 0
    # The footprint overlay's ellipses are drawn at rest only.
    assert {case: share for case, share in shares.items() if share > (0.3 if "footprint" in case else 0.02)} == {}
