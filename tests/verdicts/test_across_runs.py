import pytest

from tests.support.history import START
from whyred.model.result import Cause, JobRef
from whyred.model.run import Pull, Run, RunCause, RunSummary, Verdict
from whyred.verdicts.across_runs import distinct_causes

UNDEFINED = Cause(signature="v1-undefined", line="undefined: Pack")


def failed_run(number, cause=UNDEFINED, verdict=Verdict.NEW, event="pull_request", tests=0):
    run = Run(id=number, number=1, workflow_id=number, workflow="CI", event=event, sha="a", created_at=START)
    run = run.model_copy(update={"pull": Pull(number=9, base_branch="main", base_sha="b")})
    job = JobRef(job=f"workflow {number} / test", job_id=number, run_id=number)
    found = RunCause(cause=cause, jobs=(job,), verdict=verdict, evidence="", test_count=tests)
    return RunSummary(run=run, attempt=1, causes=(found,))


def job_ids(*summaries):
    return [[job.job_id for job in found.jobs] for _, found in distinct_causes(summaries)]


def test_one_cause_in_three_workflows_is_shown_once_by_its_widest_run():
    runs = [failed_run(1, tests=1), failed_run(2, tests=4), failed_run(3, tests=2)]
    ((summary, found),) = distinct_causes(runs)
    assert (summary.run.id, found.test_count) == (2, 4)
    assert job_ids(*runs) == [[2, 1, 3]]


@pytest.mark.parametrize(
    "difference",
    [{"cause": Cause(signature="v1-other")}, {"verdict": Verdict.FLAKY}, {"event": "merge_group"}],
)
def test_what_differs_stays_apart(difference):
    assert job_ids(failed_run(1), failed_run(2, **difference)) == [[1], [2]]


@pytest.mark.parametrize("cause", [Cause(), Cause(signature="v1-crash", generic=True)])
def test_a_vague_cause_matches_no_other(cause):
    assert job_ids(failed_run(1, cause), failed_run(2, cause)) == [[1], [2]]
