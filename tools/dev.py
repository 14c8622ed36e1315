"""Sets up a virtual environment for this checkout, and runs one thing in it. Needs Python 3.11 or 3.13.

python3 tools/dev.py run ARGS…      mipscope ARGS…
python3 tools/dev.py test [ARGS…]   pytest
python3 tools/dev.py check          ruff and mypy
python3 tools/dev.py benchmark [TABLE…]
"""

import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLENDER_FOR_PYTHON = {"3.11": "bpy==4.5.*", "3.13": "bpy>=5.1"}


def environment() -> str:
    """Return the environment's Python, after installing whatever it lacks."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if version not in BLENDER_FOR_PYTHON:
        raise SystemExit(f"Blender is not built for Python {version}. Run this with Python 3.11 or 3.13")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [os.environ.get("MIPSCOPE_BPY") or BLENDER_FOR_PYTHON[version]]
    wanted += project["dependencies"] + project["optional-dependencies"]["dev"]
    folder = ROOT / f".venv-{version}"
    python, installed = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != repr(wanted):
        print(f"Setting up {folder.name}; this takes a few minutes, once.", file=sys.stderr)
        if not installed.exists():  # its Python may be running, and cannot be replaced then
            venv.create(folder.resolve(), with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-qq", *wanted], check=True)
        installed.write_text(repr(wanted))
    return str(python)


def check(python: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mipscope").symlink_to(ROOT)  # mypy takes a package's name from its folder
        mypy = ["mypy", "--config-file", str(ROOT / "pyproject.toml"), "--cache-dir", str(ROOT / ".mypy_cache")]
        steps = [(["ruff", "check"], ROOT), (["ruff", "format", "--check"], ROOT), ([*mypy, "-p", "mipscope"], folder)]
        return max(subprocess.call([python, "-m", *step], cwd=where) for step, where in steps)


def main(action: str = "", *arguments: str) -> int:
    programs = {
        "run": [str(ROOT / "tools/checkout.py")],
        "test": ["-m", "pytest"],
        "benchmark": [str(ROOT / "tools/benchmark")],
    }
    if action == "check":
        return check(environment())
    if action not in programs:
        raise SystemExit(__doc__)
    return subprocess.call([environment(), *programs[action], *arguments], cwd=ROOT if action == "test" else None)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
