from types import SimpleNamespace

import pytest

from whyred.experiments.trials import judge_trial, watched_jobs
from whyred.messages.deliveries import JobPayload, StepPayload
from whyred.model.result import Cause, JobRef

INCIDENT = SimpleNamespace(
    cause=Cause(signature="ours"), step="Test", sample=JobRef(job="CI / test (1/2)", job_id=1, run_id=1)
)


def job(number, conclusion, step="success"):
    status = "completed" if conclusion else "in_progress"
    steps = (StepPayload(name="Test", conclusion=step),)
    return JobPayload(
        id=number, run_id=2, name=f"test ({number}/2)", status=status, conclusion=conclusion, steps=steps
    )


def showing(signature):
    return SimpleNamespace(failure={signature: "found"}.get)


@pytest.mark.parametrize(
    ("jobs", "diagnoses", "outcome"),
    [
        ([job(1, "success"), job(2, "success")], {}, "passed"),
        ([job(1, "success"), job(2, None)], {}, "running"),
        ([job(1, None), job(2, "failure")], {2: showing("ours")}, "failed"),
        ([job(1, "success"), job(2, "failure")], {}, "running"),
        ([job(1, "success"), job(2, "failure")], {2: showing("another")}, "undecided"),
        ([job(1, "success", step="skipped")], {}, "undecided"),
        ([job(1, "skipped")], {}, "undecided"),
        ([], {}, "undecided"),
    ],
)
def test_a_trial_decides_only_by_the_same_cause_or_by_a_pass_of_every_shard(jobs, diagnoses, outcome):
    lint = JobPayload(id=9, run_id=2, name="lint", conclusion="failure")
    watched = watched_jobs(INCIDENT, "CI", [*jobs, lint])
    assert judge_trial(INCIDENT, watched, diagnoses, is_finished=True).outcome == outcome
