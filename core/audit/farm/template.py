"""The job as an Open Job Description template: a chain of steps, whose tasks run side by side."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...base.output import refuse_foreign, write_json
from .folder import Split

TEMPLATE_NAME, JOB_TITLE = "template.json", "Mipscope audit"


def _step(name: str, arguments: Sequence[str], counts: dict[str, int]) -> dict[str, Any]:
    """There is a task for each way to pick a number up to each count."""
    numbers = [word for key in counts for word in (f"--{key.lower()}", f"{{{{Task.Param.{key}}}}}")]
    places = "{{Param.Job}}", "--path-mapping", "{{Session.PathMappingRulesFile}}"
    action = {"command": "{{Param.Program}}", "args": [*arguments, *numbers, *places]}
    step: dict[str, Any] = {"name": name, "script": {"actions": {"onRun": action}}}
    if counts:
        ranges = [{"name": key, "type": "INT", "range": f"1-{count}"} for key, count in counts.items()]
        step["parameterSpace"] = {"taskParameterDefinitions": ranges}
    return step


def _steps(start: Sequence[str], scene_count: int, split: Split) -> list[dict[str, Any]]:
    shares = {"Scene": scene_count, "Part": split.parts}
    steps = [_step("Measure", [*start, "measure"], shares)]
    for number in range(1, split.rounds + 2):
        steps.append(_step(f"Plan {number}", [*start, "plan", "--round", str(number)], {}))
        if number <= split.rounds:
            steps.append(_step(f"Verify {number}", [*start, "verify", "--round", str(number)], shares))
    steps += [_step("Explain", [*start, "explain"], shares), _step("Report", [*start, "report"], {})]
    for earlier, step in pairwise(steps):
        step["dependencies"] = [{"dependsOn": earlier["name"]}]
    return steps


def check_template_is_ours(folder: Path) -> None:
    refuse_foreign(folder / TEMPLATE_NAME, f'"name": "{JOB_TITLE}"')


def write_template(folder: Path, program: Sequence[str], scene_count: int, split: Split) -> Path:
    """`program` is the start of a command that runs Mipscope."""
    job = {"name": "Job", "type": "PATH", "objectType": "DIRECTORY", "dataFlow": "INOUT", "default": "."}
    template = {
        "specificationVersion": "jobtemplate-2023-09",
        "name": JOB_TITLE,
        "parameterDefinitions": [
            job | {"description": "The folder that this template was written to"},
            {"name": "Program", "type": "STRING", "default": program[0], "description": "As the workers find it"},
        ],
        "steps": _steps([*program[1:], "farm"], scene_count, split),
    }
    write_json(folder / TEMPLATE_NAME, template)
    return folder / TEMPLATE_NAME
