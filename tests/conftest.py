import atexit
import os
import sys

import checkout
import pytest

checkout.load_package()

from mipscope.operators.host import prepare  # noqa: E402

prepare()


@pytest.fixture
def scene():
    """An empty scene in a fresh file."""
    import bpy
    from mipscope.operators.scene.files import start_empty

    start_empty()
    return bpy.context.scene


@pytest.fixture
def assets():
    if not checkout.ASSETS.is_dir():
        pytest.skip(f"The public test assets are not in {checkout.ASSETS}; set MIPSCOPE_ASSETS")
    return checkout.ASSETS


@pytest.fixture
def cli(capfd):
    """Run a command in this process, and return its exit code, stdout and stderr."""
    from mipscope.ui.cli.main import main

    def run(*arguments):
        capfd.readouterr()
        code = main([str(each) for each in arguments])
        return code, *capfd.readouterr()

    return run


def pytest_sessionfinish(exitstatus):
    """bpy 4 never exits while anything still refers to it, as pytest's records of the tests do."""

    def leave():
        sys.stdout.flush()
        os._exit(exitstatus)

    if sys.modules["bpy"].app.version < (5,):
        atexit.register(leave)
