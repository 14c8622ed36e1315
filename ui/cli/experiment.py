"""`mipscope experiment`."""

import json
from argparse import Namespace

from ...core.jobs.experiment import run_experiment
from .console import DONE, run_job


def run(arguments: Namespace) -> int:
    experiment = run_job(run_experiment())
    print(json.dumps(experiment.as_json(), indent=2) if arguments.json else "\n".join(experiment.lines()))
    return DONE
