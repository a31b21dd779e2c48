"""GitHub fails for a while, or for good, when a job's test reports are fetched."""

from datetime import timedelta

import pytest

from tests.support.failures import plain
from tests.support.flaky import SUREFIRE
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline

WITH_REPORTS = DEFAULT_CONFIG.replace('name = "*"', 'name = "*"\njunit_artifacts = ["junit*"]')
VAGUE = failed(plain("make: *** [Makefile:3: check] Error 1"), minutes=5)
FROM_LOG, FROM_REPORT = [None], ["com.acme.CartTest.totals"]
ROUTES = [r"/artifacts(\?|$)", "/zip"]


def one_job(result, report=SUREFIRE):
    history = History()
    history.push()
    history.artifact(history.run(CI, {"test": result}), "junit", {"TEST-cart.xml": report})
    return history


def after_the_job(run, minutes):
    run.run_until(run.recording.deliveries[-1].at + timedelta(minutes=minutes))
    return run


def results(run, history):
    return run.workspace().store.results(history.head).query()


def failed_tests(run, history):
    return [cause.test for result in results(run, history) for cause in result.causes]


def downloads(run):
    return sum(count for route, count in run.github.requests.items() if "artifacts" in route)


@pytest.mark.parametrize("route", ROUTES)
def test_a_short_error_is_waited_out(tmp_path, route):
    history = one_job(VAGUE)
    with pipeline(history, tmp_path, config=WITH_REPORTS, reconcile=False) as run:
        run.github.keep_failing(route, 502)
        assert failed_tests(after_the_job(run, 0.1), history) == []
        run.github.errors.clear()
        assert failed_tests(after_the_job(run, 1), history) == FROM_REPORT


@pytest.mark.parametrize("status", [502, 429])
def test_a_longer_error_lets_the_log_go_first_and_the_report_follow(tmp_path, status):
    history = one_job(VAGUE)
    with pipeline(history, tmp_path, config=WITH_REPORTS, reconcile=False) as run:
        run.github.keep_failing("/zip", status)
        assert failed_tests(after_the_job(run, 2.1), history) == FROM_LOG
        after_the_job(run, 30).github.errors.clear()
        assert failed_tests(after_the_job(run, 50), history) == FROM_REPORT


def test_a_report_that_never_comes_is_given_up(tmp_path):
    history = one_job(VAGUE)
    with pipeline(history, tmp_path, config=WITH_REPORTS, reconcile=False) as run:
        run.github.keep_failing("/zip", 502)
        tries = downloads(after_the_job(run, 80))
        assert downloads(after_the_job(run, 140)) == tries > 2
        assert failed_tests(run, history) == FROM_LOG


def test_a_green_job_counts_at_once_under_a_rate_limit_and_its_retried_test_follows(tmp_path):
    history = one_job(Result(minutes=5), SUREFIRE.replace("failure", "skipped"))
    with pipeline(history, tmp_path, config=WITH_REPORTS, reconcile=False) as run:
        end = run.recording.deliveries[-1].at
        after_the_job(run, -1).github.faults.rate_limit(end + timedelta(minutes=40))
        assert [each.recovered for each in results(after_the_job(run, 0.1), history)] == [()]
        (result,) = results(after_the_job(run, 45), history)
        assert [cause.test for cause in result.recovered] == ["com.acme.CartTest.syncs"]
