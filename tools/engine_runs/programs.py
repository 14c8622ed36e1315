"""Starts Chromium on a page, or a program of the newest Debian, in a folder of its own."""

import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import checkout

NODE_MODULES = checkout.ROOT / ".venv-node/node_modules"
CHROMIUM_FLAGS = (
    *("--headless", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"),
)
SECONDS = 600


class MissingTool(RuntimeError):
    """A test that meets this is skipped."""


def installed(name: str) -> str:
    if not shutil.which(name):
        raise MissingTool(f"{name} is not installed")
    return name


def node_module(name: str) -> Path:
    if not (NODE_MODULES / name).is_dir():
        raise MissingTool(f"{name} is not installed; .ci/run does that")
    return NODE_MODULES / name


def recent(name: str) -> list[str]:
    """The command for godot or basisu."""
    if not shutil.which(name) and checkout.real_blender() == [str(checkout.SHARED / "real-blender")]:
        return ["env", "REAL_BLENDER_SUITE=sid", *checkout.real_blender(), "--exec", name]
    return [installed(name)]


@contextmanager
def running(command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program that keeps its settings and its log in `folder`, and end it with its children."""
    homes = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder / ".home"))
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | homes, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run_godot(folder: Path, *arguments: str, draws: bool = False) -> str:
    """Run Godot on the project in `folder`, which is made if need be, and return what it printed."""
    if not (folder / "project.godot").exists():
        (folder / "project.godot").write_text("config_version=5\n")
    if draws:
        window = "--audio-driver", "Dummy", "--resolution", "64x64", "--disable-vsync"
        command = [installed("xvfb-run"), "-a", *recent("godot"), *window]
    else:
        command = [*recent("godot"), "--headless"]
    with running([*command, "--path", ".", *arguments], folder) as process:
        process.wait(SECONDS)
    return (folder / "log").read_text()


class _Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        self.server.results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def _serving(folder: Path) -> Iterator[ThreadingHTTPServer]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.results = queue.Queue()
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


def run_page(folder: Path, page: str, posts: int = 1) -> list[Any]:
    """Open a page of `folder`, with three.js at ./three, and return the JSON that it posts back."""
    command = [installed("chromium"), *CHROMIUM_FLAGS, f"--user-data-dir={folder / '.profile'}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")  # it refuses to start as root otherwise
    (folder / "three").symlink_to(node_module("three"))
    results = []
    with _serving(folder) as server, running([*command, f"http://127.0.0.1:{server.server_port}/{page}"], folder):
        while len(results) < posts:
            results.append(server.results.get(timeout=SECONDS))
            if "failure" in results[-1]:
                raise RuntimeError(f"{page} failed: {results[-1]['failure']}")
    return results
