"""JUnit reports, pytest projects and stored flakes, for the tests of the flake life cycle."""

import io
import os
import re
import subprocess
import sys
import zipfile
from datetime import timedelta
from itertools import count

import pytest

from tests.support.pipeline import bare_workspace
from whyred.category import Category
from whyred.diagnosis.signature import test_failure_signature
from whyred.errors import TryLater
from whyred.flakes.service.flaky_issues import FlakyIssues
from whyred.model.flake import Flake, Sighting, Sign
from whyred.model.result import Cause, JobRef
from whyred.pipeline.workspace import Workspace
from whyred_cli.standins.faults import Kind

TEST = "tests/test_queue.py::test_drain"
ERROR = "AssertionError: queue not drained"
_ids = count(1000)

SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="com.acme.CartTest" tests="4"
  xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/surefire-test-report.xsd">
  <properties><property name="java.version" value="17"/></properties>
  <testcase name="adds" classname="com.acme.CartTest" time="0.1"/>
  <testcase name="later" classname="com.acme.CartTest"><skipped message="not yet"/></testcase>
  <testcase name="totals" classname="com.acme.CartTest">
    <failure message="expected: &lt;3&gt; but was: &lt;4&gt;"
      type="org.opentest4j.AssertionFailedError"><![CDATA[
org.opentest4j.AssertionFailedError: expected: <3> but was: <4>
\tat com.acme.CartTest.totals(CartTest.java:21)]]></failure>
    <rerunFailure message="again" type="java.lang.AssertionError"><stackTrace>again</stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="syncs" classname="com.acme.CartTest">
    <flakyError message="cart is locked" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: cart is locked
\tat com.acme.CartTest.syncs(CartTest.java:40)</stackTrace>
      <system-out>noise</system-out>
    </flakyError>
  </testcase>
</testsuite>
"""


def archive(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as file:
        for path, content in members.items():
            file.writestr(path, content)
    return packed.getvalue()


def run_pytest(folder, *arguments, **environment):
    """A real pytest process, with whyred's plugin and no other."""
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "whyred.pytest_plugin", "-p", "no:cacheprovider", *arguments],
        cwd=folder,
        env={
            **{name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")},
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "no_proxy": "127.0.0.1",
            **environment,
        },
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def cause_for(test=TEST, error=ERROR):
    signature = test_failure_signature(test, error)
    return Cause(category=Category.TEST, signature=signature, line=f"E   {error}", test=test, message=error)


def sighting(cause, at, *, job="CI / test (macos)", platform="macos", job_id=None, **fields):
    job_id = job_id or next(_ids)
    reference = JobRef(job=job, job_id=job_id, run_id=job_id)
    fields = {"sign": Sign.RERUN, "family_key": "f", "sha": "a" * 40, **fields}
    return Sighting(cause=cause, job=reference, at=at, platform=platform, **fields)


def store_flake(workspace, cause=None, *, evidence=None, **fields):
    """A 5% flake that has failed three times on macOS."""
    cause, now = cause or cause_for(), workspace.now()
    evidence = evidence or [sighting(cause, now - timedelta(hours=hours)) for hours in (1, 2, 3)]
    figures = {"failures": 3, "runs": 60, "rate": 0.05, "rate_low": 0.017, "rate_high": 0.137}
    flake = Flake(
        key=cause.signature,
        cause=cause,
        jobs=tuple({piece.job.job for piece in evidence}),
        pieces=len(evidence),
        evidence=tuple(evidence),
        last_seen_at=max(piece.at for piece in evidence),
        **{"flaky_since": now, "can_quarantine": True, **figures, **fields},
    )
    workspace.store.flakes().put(flake.key, flake)
    return flake


def flaky_issues(workspace):
    return FlakyIssues(workspace.config, workspace.store, workspace.forge, workspace.outbox)


class Killed(BaseException):
    pass


class Mortal:
    """Services whose handler dies right after its nth side effect, a write to GitHub included."""

    def __init__(self, run, effects):
        self._run, self._left, self._writes = run, effects, len(run.github.writes)
        self.table, self.queue = _Port(run.services.table, self), _Port(run.services.queue, self)

    def __getattr__(self, name):
        return getattr(self._run.services, name)

    def spend(self, effects=0):
        writes = len(self._run.github.writes)
        self._left -= effects + writes - self._writes
        self._writes = writes
        if self._left <= 0:
            raise Killed


class _Port:
    def __init__(self, port, mortal):
        self._port, self._mortal = port, mortal

    def __getattr__(self, name):
        def call(*arguments, **named):
            self._mortal.spend()
            result = getattr(self._port, name)(*arguments, **named)
            self._mortal.spend(name in ("put", "put_if", "delete", "write_many", "send", "send_many"))
            return result

        return call


def after_each_fault(folder, prepare, history=None):
    """Yields a run for each way to interrupt the work that `prepare(run)` returns, after its retry."""
    for number in count(1):
        with bare_workspace(folder / str(number), history) as run:
            work = prepare(run)
            try:
                work(Workspace(Mortal(run, number), run.workspace().repository, "test"))
                break
            except Killed:
                work(run.workspace())
            yield run
    assert number > 2
    for lost in (Kind.DROP, Kind.ERROR_AFTER_WRITE, Kind.SERVER_ERROR):
        with bare_workspace(folder / lost.name, history) as run:
            work = prepare(run)
            run.github.faults.fail_next(lost, write=True)
            with pytest.raises(TryLater):
                work(run.workspace())
            run.clock.advance(minutes=2)
            work(run.workspace())
            yield run


def writes(run):
    """Each accepted write as its method and the last part of its path, with numbers left out."""
    return [
        f"{write['method']} {re.sub(r'/[0-9]+', '', write['path']).rpartition('/')[2]}"
        for write in run.github.writes
    ]
