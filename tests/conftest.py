import os
from functools import partial

import build_zip
import checkout
import pytest
from engine_runs.programs import MissingTool
from window import blender, python_of

checkout.load_package()

if checkout.HAS_BPY:
    from mipscope.operators.host import prepare

    prepare()

IS_CI = os.environ.get("CI", "").lower() in ("true", "1")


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


@pytest.fixture
def audit(cli, tmp_path):
    from auditing import run_audit

    return partial(run_audit, cli, tmp_path)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The zip for the real Blender's Python."""
    folder = tmp_path_factory.mktemp("dist")
    return build_zip.build("linux-x64", python_of(folder), folder)


@pytest.fixture(scope="session")
def profile(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    blender(folder, "--offline-mode", "-c", "extension", "install-file", "-r", "user_default", "-e", archive)
    return folder


def _reason_not_to_apply(item):
    """Why a test is not meant for this Blender version or system, or None."""
    return next((mark.kwargs["reason"] for mark in item.iter_markers("only_if") if not mark.args[0]), None)


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := _reason_not_to_apply(item):
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    return (yield from _skipping_missing_tools())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    return (yield from _skipping_missing_tools())


def _skipping_missing_tools():
    try:
        return (yield)
    except MissingTool as error:
        pytest.skip(str(error))


def _refuse_skip(report):
    if IS_CI and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"CI must have every tool and asset. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if _reason_not_to_apply(item) else _refuse_skip(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))
