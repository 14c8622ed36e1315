"""A real Blender window on a virtual screen, driven by snippets, mouse and keys."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import checkout
import numpy as np
import pytest
from PIL import Image

LACKS = [tool for tool in ("Xvfb", "xdotool", "import") if not shutil.which(tool)]
REAL_BLENDER_MARKS = [
    pytest.mark.standalone,
    pytest.mark.skipif(not checkout.real_blender(), reason="No real Blender; set BLENDER to one"),
    pytest.mark.only_if(sys.platform == "linux", reason="These drive the Linux zip"),
]


def private_environment(profile):
    """Mesa versions that share a shader cache resize its index under each other, which is a bus error."""
    profile.mkdir(parents=True, exist_ok=True)  # or Blender would take the user's own preferences, and save to them
    return os.environ | {"BLENDER_USER_RESOURCES": str(profile), "MESA_SHADER_CACHE_DIR": str(profile)}


def blender(profile, *arguments, check=True):
    """Run the real Blender to its end, with its own preferences."""
    command = [*checkout.real_blender(), *map(str, arguments)]
    environment = private_environment(profile)
    done = subprocess.run(command, env=environment, cwd=checkout.ROOT, capture_output=True, text=True, timeout=900)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def python_of(profile):
    """The real Blender's version of Python, such as "3.13"."""
    asking = "import sys; print('Python {}.{}'.format(*sys.version_info))"
    return re.search(r"^Python (\S+)$", blender(profile, "-b", "--python-expr", asking).stdout, re.MULTILINE)[1]


class Window:
    def __init__(self, profile, folder, width=1400, height=900):
        if LACKS:
            pytest.skip(f"Not installed: {', '.join(LACKS)}")
        self.height = height
        self.folder, self.log = folder, folder / "console.txt"
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24"]
        self.screen = subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.environment = private_environment(profile) | {
            "DISPLAY": f":{self.screen.stdout.readline().strip()}",
            "PYTHONUNBUFFERED": "1",
        }
        script = ["--python", Path(__file__).with_name("remote.py"), "--", folder]
        command = [*checkout.real_blender(), "-p", "0", "0", str(width), str(height), *script]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=checkout.ROOT, stdout=log, stderr=log, start_new_session=True
            )

    def close(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.screen.terminate()
        self.screen.communicate()

    def ask(self, code, seconds=120):
        """Run lines in Blender, and return the value of the last."""
        (self.folder / "draft.py").write_text(textwrap.dedent(code), "utf-8")
        (self.folder / "draft.py").rename(self.folder / "request.py")
        deadline, answer = time.monotonic() + seconds, self.folder / "answer.json"
        while not answer.exists():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()[-3000:]
            time.sleep(0.01)
        reply = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def wait_for(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not self.ask(condition):
            assert time.monotonic() < deadline, f"Never {condition}\n{self.log.read_text()[-3000:]}"
            time.sleep(0.1)

    def do(self, code=""):
        """Run lines, and wait until the viewport has caught up."""
        self.ask(f"{textwrap.dedent(code)}\nNone")
        for _ in range(2):
            self.wait_for("is_settled()")
            self.ask("bpy.ops.wm.redraw_timer(type='DRAW_WIN_SWAP', iterations=1)")

    def input(self, *commands):
        for command in commands:
            subprocess.run(["xdotool", *command.split()], env=self.environment, check=True)
            time.sleep(0.15)
            self.ask("None")

    def spot(self, across, down):
        """The screen position of a point of the viewport, given in shares of its size."""
        x, y, width, height = self.ask("region.x, region.y, region.width, region.height")
        return int(x + across * width), int(self.height - y - height + down * height)

    def move(self, across, down):
        self.input("mousemove {} {}".format(*self.spot(across, down)))

    def click(self, x, y):
        """At a position on the screen. A button must see the mouse move onto it first."""
        self.input(f"mousemove {x - 1} {y}", f"mousemove {x} {y}", "click 1")
        self.do()

    def escape_from(self, operator):
        """Start a job, and press Esc before it gets its first slice, however short it is."""
        started, pressed = self.folder / "started", self.folder / "pressed"
        code = f"""
            import time
            outcome = bpy.ops.mipscope.{operator}('INVOKE_DEFAULT', True)
            (FOLDER / 'started').touch()
            while not (FOLDER / 'pressed').exists(): time.sleep(0.01)
            list(outcome)"""
        with ThreadPoolExecutor() as pool:
            outcome = pool.submit(self.ask, code)
            while not (started.exists() or outcome.done()):
                time.sleep(0.01)
            subprocess.run(["xdotool", "key", "Escape"], env=self.environment, check=True)
            pressed.touch()
        assert outcome.result() == ["RUNNING_MODAL"]
        started.unlink()
        pressed.unlink()
        self.do()

    def screenshot(self, name=None):
        grab = subprocess.run(
            ["import", "-window", "root", "png24:-"], env=self.environment, capture_output=True, check=True
        )
        if name:
            (self.folder / f"{name}.png").write_bytes(grab.stdout)
        return np.array(Image.open(io.BytesIO(grab.stdout))).astype(int)

    def color(self, across, down):
        x, y = self.spot(across, down)
        return self.screenshot("last")[y, x]
