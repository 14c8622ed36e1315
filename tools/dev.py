"""Sets up a virtual environment for this checkout, and runs one thing in it.

python3 tools/dev.py run ARGS…      mipscope ARGS…
python3 tools/dev.py test [ARGS…]   pytest
python3 tools/dev.py check          ruff and mypy
python3 tools/dev.py benchmark [TABLE…]

Blender is built for Python 3.11 and 3.13 only, so under any other the environment is made with an installed 3.13.
MIPSCOPE_PYTHON=X.Y picks another; one without Blender can run the core's tests.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLENDER_FOR_PYTHON = {"3.11": "bpy==4.5.*", "3.13": "bpy>=5.1"}
OWN_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def find_python(version: str) -> list[str]:
    """The command for it: by its name, or through pyenv, uv or Windows' launcher."""
    if version == OWN_VERSION:
        return [sys.executable]
    through_uv = ["uv", "run", "--no-project", "--no-python-downloads", f"--python={version}", "python"]
    through_pyenv = ["env", f"PYENV_VERSION={version}", "pyenv", "exec", f"python{version}"]
    for command in [f"python{version}"], through_pyenv, through_uv, ["py", f"-{version}"]:
        if shutil.which(command[0]) and not subprocess.run([*command, "-V"], capture_output=True).returncode:
            return command
    raise SystemExit(
        f"Python {version} is not installed. Install it beside this one, as with `uv python install {version}`"
    )


def requirements(version: str) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    if version not in BLENDER_FOR_PYTHON:
        return [*project["dependencies"], "pytest"]
    blender = os.environ.get("MIPSCOPE_BPY") or BLENDER_FOR_PYTHON[version]
    return [blender, *project["dependencies"], *project["optional-dependencies"]["dev"]]


def environment() -> str:
    """Return the environment's Python, after installing whatever it lacks."""
    usual = OWN_VERSION if OWN_VERSION in BLENDER_FOR_PYTHON else max(BLENDER_FOR_PYTHON)
    version = os.environ.get("MIPSCOPE_PYTHON") or usual
    folder, wanted = ROOT / f".venv-{version}", requirements(version)
    python, installed = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != repr(wanted):
        print(f"Setting up {folder.name}; this takes a few minutes, once.", file=sys.stderr)
        if not installed.exists():  # its Python may be running, and cannot be replaced then
            subprocess.run([*find_python(version), "-m", "venv", folder.resolve()], check=True)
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
