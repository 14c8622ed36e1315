"""Runs another system's Python on Linux x86-64, after installing it with micromamba and pip.

python3 tools/other_systems.py windows ARGS…   Windows' Python 3.13 and bpy, under Wine
python3 tools/other_systems.py arm ARGS…       64-bit ARM's Python 3.13, under qemu. It has no bpy

ARGS are Python's, such as `-m pytest tests/test_sampler.py`. Both hold the zips' versions of the libraries.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import build_zip
from engine_runs.programs import installed, recent

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mipscope-systems"
PYTHON = "3.13"
ARM_PROCESSOR = "neoverse-n1"  # NEON without SVE, as Apple's have


class System(NamedTuple):
    conda_platform: str
    conda_packages: list[str]
    site_packages: str = ""
    wheel_tags: list[str] = []
    wheels: list[str] = []


def _wheels(platform: str, *more: str) -> list[str]:
    return [*build_zip.requirements(platform), "numpy", "zstandard", "pytest", *more]


SYSTEMS = {
    "windows": System(
        "win-64",
        [f"python={PYTHON}", "nodejs"],
        "Lib/site-packages",
        build_zip.PLATFORMS["windows-x64"],
        _wheels("windows-x64", "bpy>=5.1", "flip-evaluator", "moderngl", "wgpu"),
    ),
    "arm": System(
        "linux-aarch64",
        [f"python={PYTHON}", "libstdcxx"],
        f"lib/python{PYTHON}/site-packages",
        [tag.replace("x86_64", "aarch64") for tag in build_zip.PLATFORMS["linux-x64"]],
        _wheels("linux-x64"),
    ),
    "vulkan": System("linux-64", ["mesa-lavapipe"]),  # Debian 12's is too old for Blender
}


def _install_wheels(system: System, folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "install", "-qq", "--upgrade", f"--target={folder / system.site_packages}"]
    foreign = [f"--python-version={PYTHON}", "--only-binary=:all:", "--ignore-requires-python", "--no-compile"]
    subprocess.run([*pip, *foreign, *(f"--platform={tag}" for tag in system.wheel_tags), *system.wheels], check=True)


def install(name: str) -> Path:
    """Return the system's folder, which is made anew whenever its description changes."""
    system, folder = SYSTEMS[name], HOME / name
    receipt = folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != repr(system):
        print(f"Setting up {folder}; this takes a few minutes, once.", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        create = [installed("micromamba"), "create", "-qy", f"--prefix={folder}", f"--platform={system.conda_platform}"]
        subprocess.run([*create, "--override-channels", "--channel=conda-forge", *system.conda_packages], check=True)
        if system.wheels:
            _install_wheels(system, folder)
        receipt.write_text(repr(system))
    return folder


def vulkan_driver() -> Path:
    """The description of a software driver, for VK_DRIVER_FILES."""
    return install("vulkan") / "share/vulkan/icd.d/lvp_icd.x86_64.json"


def run_windows(arguments: list[str]) -> int:
    folder = install("windows")
    environment = {
        "WINEPREFIX": str(HOME / "wine"),
        "MESA_SHADER_CACHE_DIR": str(HOME / "wine-shaders"),  # two Mesa versions that share one crash each other
        "WINEDEBUG": "-all",
        "WINEPATH": ";".join(f"Z:{each}".replace("/", "\\") for each in (folder, folder / "Library/bin")),
        # Offer no installers, open no debugger on a crash, and prefer Microsoft's C library to Wine's.
        "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d;ucrtbase=n,b",
    }
    command = [installed("xvfb-run"), "-a", *recent("wine"), folder / "python.exe"]  # Wine's OpenGL needs a screen
    return subprocess.call([*command, *arguments], env=os.environ | environment)


def run_arm(arguments: list[str]) -> int:
    python = install("arm") / f"bin/python{PYTHON}"
    return subprocess.call(
        [*recent("qemu-aarch64"), "-cpu", ARM_PROCESSOR, "-L", "/usr/aarch64-linux-gnu", python, *arguments]
    )


def main(name: str = "", *arguments: str) -> int:
    runners = {"windows": run_windows, "arm": run_arm}
    if name not in runners:
        raise SystemExit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # without byte code, each emulated start takes many seconds
    return runners[name](list(arguments))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
