"""Runs `mipscope audit`, and reads its report."""

import json

import pytest
from building import save_blend


def kinds(texture):
    return [fault["kind"] for fault in texture["faults"]]


def run_audit(cli, folder, *options, scenes=(), size="256x256", code=0):
    """Audit the open scene, or some files, and return the report with its textures by name."""
    scenes = scenes or [save_blend(folder / "audited.blend")]
    result = cli("audit", *scenes, "--out", folder / "report", "--size", size, *options)
    assert result[0] == code, result[2]
    report = json.loads((folder / "report/report.json").read_text("utf-8"), parse_constant=pytest.fail)
    return report | {each["name"]: each for each in report["textures"]} | {"said": result[2]}
