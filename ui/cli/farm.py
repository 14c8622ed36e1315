"""`mipscope farm`: one task of a job that `mipscope audit --farm` wrote."""

from argparse import Namespace
from functools import partial

from ...core.audit.farm.folder import JobFolder
from ...core.audit.farm.mounts import read_mounts
from ...core.base.errors import InputError
from ...core.export.rules import read_rules
from ...core.jobs.farm import Farm
from .audit import check_folders, deliver, open_input
from .console import DONE, run_job, say


def _numbers(arguments: Namespace, farm: Farm) -> dict[str, int]:
    rounds = farm.last_round if arguments.task == "plan" else farm.last_round - 1
    counts = {"round": rounds, "scene": len(farm.scenes), "part": len(farm.parts)}
    numbers = {name: getattr(arguments, name) for name in counts if name in arguments}
    for name, number in numbers.items():
        if not 1 <= number <= counts[name]:
            raise InputError(f"--{name} cannot be {number}, since this job has {counts[name]} of them. Count from 1")
    return numbers


def run(arguments: Namespace) -> int:
    folder = JobFolder.at(arguments.job, read_mounts(arguments.path_mapping))
    # A job runs night after night, so it takes the rules as they are now.
    request, translator = folder.request._replace(rules=read_rules(folder.request.rules_file)), folder.translator
    farm = Farm(folder, partial(open_input, request, moved=translator.mounts.moved))
    if arguments.task == "report":
        check_folders(request)
        result, remarks = run_job(farm.report())
        say(*(f"mipscope: {problem}" for problem in remarks.problems))
        return deliver(request, result, remarks, translator.audit_at_home)
    run_job(getattr(farm, arguments.task)(**_numbers(arguments, farm)))
    return DONE
