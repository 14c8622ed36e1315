import json
import subprocess
import sys
from pathlib import Path

import bpy
import pytest


@pytest.mark.only_if(bpy.app.version >= (5, 2), reason="Only Blender 5.2 and later can draw without a window")
def test_the_shaders_draw_what_the_core_computes():
    printed = subprocess.check_output([sys.executable, Path(__file__).parent / "support/live_check.py"], text=True)
    shares = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    assert shares.pop("picture") == 0
    # The footprint overlay's ellipses are drawn at rest only.
    assert {case: share for case, share in shares.items() if share > (0.3 if "footprint" in case else 0.02)} == {}
