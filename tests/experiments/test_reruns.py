from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support import failures
from tests.support.flaky import after_each_fault, cause_for, writes
from tests.support.history import CI, START, History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, bare_workspace
from whyred.category import Category
from whyred.experiments.reruns import Reason, Rerun, decide_rerun, is_outage
from whyred.experiments.service.reruns import rerun, reruns
from whyred.messages.notices import RerunRequested
from whyred.model.result import Cause, JobRef
from whyred.model.run import Attempt, Run, RunCause, RunSummary, Verdict
from whyred.store.partitions import padded

HISTORY = History()
HISTORY.push()
RUN_ID = HISTORY.run(CI, {"test": failed(failures.DISK_FULL), "lint": Result()})["workflow_run"]["id"]
HISTORY.wait(20)
RUN = Run(id=RUN_ID, number=1, workflow_id=1, workflow="CI", event="push", sha="a" * 40, created_at=START)
MIRROR = Cause(category=Category.INFRA, signature="v1-mirror", line="502 from the mirror")
STARTED = ["POST rerun-failed-jobs"]


def summary_of(*verdicts, job="CI / test", **fields):
    jobs = (JobRef(job=job, job_id=1, run_id=RUN_ID),)
    causes = [
        RunCause(cause=MIRROR if verdict == "infra" else cause_for(), jobs=jobs, verdict=verdict, evidence="")
        for verdict in verdicts
    ]
    return RunSummary(**{"run": RUN, "attempt": 1, "finished": True, "causes": causes, **fields})


@pytest.mark.parametrize(
    ("summary", "facts", "reason"),
    [
        (summary_of("flaky", "infra"), {}, Reason.EXCUSED),
        (summary_of("flaky", "new"), {}, Reason.NOT_EXCUSED),
        (summary_of("flaky", "unknown"), {}, Reason.NOT_EXCUSED),
        (summary_of("broken_on_base"), {}, Reason.NOT_EXCUSED),
        (summary_of(), {}, Reason.NOT_READ),
        (summary_of("flaky", finished=False), {}, Reason.NOT_READ),
        (summary_of("infra"), {"outage": True}, Reason.OUTAGE),
        (summary_of("flaky", attempt=3), {}, Reason.TOO_OFTEN),
        (summary_of("flaky"), {"now": START + timedelta(hours=2)}, Reason.TOO_OLD),
        (summary_of("flaky"), {"is_newest": False}, Reason.SUPERSEDED),
        (summary_of("flaky", run=RUN.model_copy(update={"event": "merge_group"})), {}, Reason.MERGE_QUEUE),
    ],
)
def test_decisions(summary, facts, reason):
    usual = {"finished_at": START, "now": START, "is_newest": True, "outage": False}
    assert decide_rerun(summary, **usual | facts) is reason


@pytest.mark.parametrize(
    ("key", "minutes_ago", "ending", "outage"),
    [
        ("v1-mirror", 600, None, True),
        ("v1-dns", 5, None, True),
        ("v1-dns", 600, None, False),
        ("v1-mirror", 5, "fixed", False),
    ],
)
def test_an_open_infrastructure_incident_is_an_outage(key, minutes_ago, ending, outage):
    seen = SimpleNamespace(at=START - timedelta(minutes=minutes_ago))
    incident = SimpleNamespace(kind="break", cause=MIRROR, keys=(key,), ending=ending, last_seen=seen)
    assert is_outage(summary_of("infra"), [incident], [], START) is outage


def test_an_outage_that_hits_only_pull_requests_is_noticed_and_passes():
    others = [
        Rerun(run_id=n, attempt=1, at=START, reason=Reason.EXCUSED, infra=("v1-mirror",)) for n in (1, 2)
    ]
    assert is_outage(summary_of("infra"), [], others, START)
    assert not is_outage(summary_of("infra"), [], others[:1], START)
    assert not is_outage(summary_of("infra"), [], others, START + timedelta(hours=1))


def finish(run, summary, conclusion="failure", attempt=1):
    store, key = run.workspace().store, padded(RUN_ID, attempt)
    store.attempts().put(
        key, Attempt(run=RUN, number=attempt, conclusion=conclusion, finished_at=run.clock.now)
    )
    if summary:
        store.summaries().put(key, summary)


def ask(workspace, attempt=1, by=None):
    rerun(
        RerunRequested(**workspace.envelope, run_id=RUN_ID, attempt=attempt, by=by),
        workspace.config,
        workspace.store,
        workspace.ci,
        workspace.forge,
    )
    return reruns(workspace.store).get(padded(RUN_ID, 1))


def test_an_attempt_is_rerun_once_and_the_outcome_recorded(tmp_path):
    with bare_workspace(tmp_path, HISTORY) as run:
        finish(run, summary_of(Verdict.FLAKY))
        for by in (None, None, "dev-1"):
            assert ask(run.workspace(), by=by).started
        finish(run, None, "success", attempt=2)
        assert ask(run.workspace(), attempt=2).outcome == "success"
        assert writes(run) == STARTED


def test_it_waits_for_a_failed_job_whose_result_is_late(tmp_path):
    with bare_workspace(tmp_path, HISTORY) as run:
        finish(run, summary_of(Verdict.FLAKY, job="CI / lint"))
        assert (ask(run.workspace()).reason, writes(run)) == (Reason.NOT_READ, [])
        finish(run, summary_of(Verdict.FLAKY))
        assert (ask(run.workspace()).reason, writes(run)) == (Reason.EXCUSED, STARTED)


def test_a_person_skips_the_rules_and_the_budget(tmp_path):
    with bare_workspace(tmp_path, HISTORY, config=DEFAULT_CONFIG + "[limits]\nreruns_per_day = 0") as run:
        finish(run, summary_of(Verdict.FLAKY))
        assert ask(run.workspace()).reason is Reason.BUDGET_SPENT
        finish(run, summary_of(Verdict.NEW))
        assert (ask(run.workspace()).reason, writes(run)) == (Reason.NOT_EXCUSED, [])
        assert (ask(run.workspace(), by="dev-1").by, writes(run)) == ("dev-1", STARTED)


def test_nobody_skips_the_switch(tmp_path):
    with bare_workspace(tmp_path, HISTORY, config='[[repositories]]\nname = "*"') as run:
        assert (ask(run.workspace(), by="dev-1"), writes(run)) == (None, [])


def test_a_rerun_survives_any_interruption(tmp_path):
    def prepare(run):
        finish(run, summary_of(Verdict.INFRA))
        return ask

    for run in after_each_fault(tmp_path, prepare, HISTORY):
        assert writes(run) == STARTED
        assert reruns(run.workspace().store).get(padded(RUN_ID, 1)).started
