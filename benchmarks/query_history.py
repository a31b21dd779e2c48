"""Writes a long, wide history straight into a store, in the form that `track` leaves it."""

import hashlib
from datetime import UTC, datetime, timedelta

from whyred.clock import timestamp
from whyred.incidents.families import family_key, family_name
from whyred.model.family import Family, Point
from whyred.model.incident import Affected, Ending, Incident, IncidentRef, Progress
from whyred.model.repository import Branch, PlacedCommit, Repository, Served
from whyred.model.result import Cause, Outcome, Result
from whyred.store.partitions import Store, padded, served_repositories

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
REPOSITORY = Repository(name="acme/widgets", default_branch="main", url="https://github.com/acme/widgets")
WORKFLOWS = 5
_BETWEEN_COMMITS = timedelta(hours=4)
# Of every ten commits, the last three fail in twelve jobs, with a cause of their own.
_CYCLE, _RED_COMMITS, _RED_JOBS = 10, 3, 12


def write_history(table, clock, *, commits, jobs):
    store = Store(table, clock, REPOSITORY.name)
    served_repositories(table, clock).put(REPOSITORY.name, Served(repository=REPOSITORY, last_event_at=NOW))
    store.branches().put("main", Branch(name="main", head=_sha(0), head_seq=commits, last_seq=commits))
    for job in range(jobs):
        result = _result(0, commits, job)
        key, name = family_key(result.workflow_id, result.name), family_name(result.workflow, result.name)
        store.families("main").put(
            key, Family(key=key, name=name, workflow_id=result.workflow_id, seen_at=NOW)
        )
    for age in range(commits):
        commit = PlacedCommit(
            sha=_sha(age), title=f"Change {age}", author="dev", branch="main", seq=commits - age
        )
        store.history("main").put(padded(commit.seq), commit)
        results = store.results(commit.sha)
        for result in (_result(age, commit.seq, job) for job in range(jobs)):
            results.put(padded(result.run_id, 1, result.job_id), result)
        if age % _CYCLE == 0:
            _write_incident(store, age, commit.seq)


def _sha(age):
    return hashlib.sha256(str(age).encode()).hexdigest()[:40]


def _cause(age):
    return Cause(
        category="test",
        signature=f"v1-{age // _CYCLE:016x}",
        line=f"FAILED tests/test_cart.py::test_total_{age // _CYCLE} - AssertionError: 3 != 4",
    )


def _result(age, seq, job):
    fails = age % _CYCLE < _RED_COMMITS and job < _RED_JOBS
    started = NOW - (age + 1) * _BETWEEN_COMMITS
    return Result(
        job_id=60_000_000_000 + seq * 1000 + job,
        run_id=20_000_000_000 + seq * 10 + job % WORKFLOWS,
        run_number=seq,
        workflow_id=job % WORKFLOWS,
        workflow=f"workflow-{job % WORKFLOWS}",
        name=f"linux-jammy-py3.12-gcc13 / test (suite-{job}, linux.4xlarge)",
        sha=_sha(age),
        branch="main",
        outcome=Outcome.FAILED if fails else Outcome.PASSED,
        run_created_at=started,
        finished_at=started + timedelta(minutes=20),
        seconds=1200,
        labels=("linux.4xlarge",),
        causes=(_cause(age),) if fails else (),
    )


def _write_incident(store, age, seq):
    def point(earlier):
        result = _result(age + earlier, seq - earlier, 0)
        times = {"run_created_at": result.run_created_at, "at": result.finished_at}
        return Point(seq=seq - earlier, run_number=seq - earlier, sha=result.sha, **times)

    first, cause = point(_RED_COMMITS - 1), _cause(age)
    failed = [_result(age, seq, job) for job in range(_RED_JOBS)]
    end = {"ending": Ending.FIXED, "ended_at": point(-1).at} if age else {}
    progress = Progress.FIXED if age else Progress.FAILING
    incident = Incident(
        id=_sha(age)[:8],
        repository=REPOSITORY.name,
        branch="main",
        key=cause.signature,
        keys=(cause.signature,),
        cause=cause,
        jobs=tuple(result.job for result in failed),
        workflows=tuple({result.workflow for result in failed}),
        affected=tuple(Affected(family=result.job, progress=progress, since=first.sha) for result in failed),
        sample=failed[0].ref,
        latest=failed[0].ref,
        began=first,
        first_bad=first,
        last_seen=point(0),
        failures=_RED_COMMITS * _RED_JOBS,
        opened_at=first.at,
        **end,
    )
    store.incidents().put(incident.id, incident)
    row = IncidentRef(
        id=incident.id,
        branch="main",
        cause=cause,
        jobs=_RED_JOBS,
        first_bad_sha=first.sha,
        began_at=first.at,
        **end,
    )
    store.incident_index().put(f"{timestamp(first.at)}#{incident.id}", row)
    if NOW - incident.last_seen.at < timedelta(days=2):
        store.live_incidents("main").put(incident.id, incident)
