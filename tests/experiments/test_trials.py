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
        ([job(1, "cancelled")], {1: showing("another")}, "undecided"),
    ],
)
def test_a_trial_decides_only_by_the_same_cause_or_by_a_pass_of_every_shard(jobs, diagnoses, outcome):
    lint = JobPayload(id=9, run_id=2, name="lint", conclusion="failure")
    watched = watched_jobs(INCIDENT, "CI", [*jobs, lint])
    assert judge_trial(INCIDENT, watched, diagnoses, is_finished=True).outcome == outcome


@pytest.mark.parametrize(
    ("own", "other", "outcome"),
    [
        ("cancelled", "test (b)", "failed"),
        ("cancelled", "lint (b)", "undecided"),
        ("success", "test (b)", "passed"),
    ],
)
def test_a_leg_that_fails_first_stands_in_for_the_one_that_it_cancels(own, other, outcome):
    incident = SimpleNamespace(**vars(INCIDENT) | {"sample": JobRef(job="CI / test (a)", job_id=1, run_id=1)})
    jobs = [
        JobPayload(id=1, run_id=2, name="test (a)", status="completed", conclusion=own),
        JobPayload(id=2, run_id=2, name=other, status="completed", conclusion="failure"),
    ]
    diagnoses = {1: showing("another"), 2: showing("ours")}
    assert (
        judge_trial(incident, watched_jobs(incident, "CI", jobs), diagnoses, is_finished=True).outcome
        == outcome
    )
