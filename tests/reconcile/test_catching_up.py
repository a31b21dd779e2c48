from datetime import timedelta

import pytest

from tests.support.failures import import_error, pytest_assertion
from tests.support.history import CI, History, Result, failed, write_recording
from tests.support.reconciling import job_ids, sent, sent_job_ids, troubles
from whyred.alerts.service.backfill import is_backfilling
from whyred.model.repository import Repository, Served
from whyred.pipeline.reconcile import reconcile
from whyred.ports.storage import SecretName
from whyred.store.partitions import served_repositories

ROUNDING, PATHS = pytest_assertion("ledger", "test_rounding"), import_error("paths", "resolve_home")
CONFIG = '[[repositories]]\nname = "*"\n[slack]\nchannel = "#ci"\n[limits]\n'


def lost_runs(history, count, minutes, results=None):
    attempts = []
    for _ in range(count):
        history.push(lost=True)
        attempts.append(history.run(CI, results or {"test": Result()}, lost=True))
        history.wait(minutes)
    return attempts


def install_at_the_end(run, history):
    run.skip_deliveries()
    run.clock.now = history.now


def test_a_days_outage_is_caught_up_within_the_share(watch):
    history = History()
    history.step({"test": Result()})
    outage_began = history.now
    attempts = lost_runs(history, 36, minutes=40)
    with watch(history, config=CONFIG + "reconcile_share = 0.05") as run:
        run.run_until(outage_began - timedelta(seconds=1))
        run.github.faults.outage(history.now)
        run.run_for(hours=1)  # GitHub is down, and then whyred is too
        assert troubles(run)
        install_at_the_end(run, history)
        run.run()
    assert sent_job_ids(run) == job_ids(*attempts)
    overshoot = 4  # the budget is asked between runs, and the hourly list of repositories is outside it
    assert max(tick.calls for tick in run.ticks) <= 5000 * 0.05 / 12 + overshoot
    assert any(tick.report.cut_short for tick in run.ticks)


def test_the_last_of_the_rate_limit_is_left_to_live_events(watch):
    history = History()
    lost_runs(history, 10, minutes=30)
    with watch(history, reconcile=False, github_options={"calls_per_hour": 100}) as run:
        install_at_the_end(run, history)
        for _ in range(92):
            run.api().info()
        run.host.invoke("reconcile", {})
    assert not sent(run, "job_completed")
    assert run.ticks[0].report.cut_short == 1


def test_a_tick_out_of_time_leaves_its_work_to_the_next(watch):
    history = History()
    attempts = lost_runs(history, 12, minutes=30)
    with watch(history, reconcile=False) as run:
        install_at_the_end(run, history)
        checks = iter(range(10))
        first = reconcile(run.services, lambda: next(checks, None) is not None)
        run.clock.advance(minutes=5)
        second = reconcile(run.services)
    assert first.cut_short
    assert 2 < first.backfilled < 2 * len(attempts)
    assert first.backfilled + second.backfilled == 2 * len(attempts) + 1  # each job and run, and the head


def test_a_new_installation_announces_only_what_is_still_broken(watch):
    history = History()
    too_old = lost_runs(history, 1, minutes=4 * 24 * 60)
    for test, build in [(None, None), (ROUNDING, None), (ROUNDING, None), (None, None), *[(None, PATHS)] * 2]:
        results = {"test": failed(test) if test else Result(), "build": failed(build) if build else Result()}
        lost_runs(history, 1, minutes=120, results=results)
    pull = history.run(CI, {"test": failed(ROUNDING)}, pull=history.pull_request(5), lost=True)
    history.wait(120)
    with watch(history, config=CONFIG + "reconcile_share = 0.03") as run:
        install_at_the_end(run, history)
        run.host.invoke("reconcile", {})
        assert is_backfilling(run.workspace().store)
        run.run_for(hours=1)
        assert not is_backfilling(run.workspace().store)
        (post,) = run.slack.messages
    assert "resolve_home" in post["text"]
    assert len(sent_job_ids(run)) == 12
    assert not set(job_ids(*too_old, pull)) & set(sent_job_ids(run))
    assert sum(tick.report.missed for tick in run.ticks) == 0


def test_a_short_backfills_alert_comes_within_five_minutes(watch):
    history = History()
    lost_runs(history, 2, minutes=60, results={"test": failed(ROUNDING)})
    with watch(history) as run:
        install_at_the_end(run, history)
        run.run_for(minutes=2)
        assert not run.slack.messages
        run.run_for(minutes=3)
        assert len(run.slack.messages) == 1


@pytest.mark.parametrize(("runs", "days"), [(0, 3), (3, 0)])
def test_nothing_is_held_back_without_history_to_read(watch, runs, days):
    history = History()
    history.push()
    lost_runs(history, runs, minutes=60)
    with watch(history, config=CONFIG + f"backfill_days = {days}", reconcile=False) as run:
        install_at_the_end(run, history)
        run.host.invoke("reconcile", {})
        assert not is_backfilling(run.workspace().store)
    assert not sent(run, "job_completed")


def test_a_long_backfill_holds_announcements_for_half_an_hour_at_most(watch):
    history = History()
    lost_runs(history, 60, minutes=30)
    with watch(history, config=CONFIG + "reconcile_share = 0.02") as run:
        install_at_the_end(run, history)
        run.run_for(minutes=20)
        assert is_backfilling(run.workspace().store)
        run.run_for(minutes=15)
        assert run.ticks[-1].report.backfilled
        assert not is_backfilling(run.workspace().store)


def test_long_runs_that_use_up_every_tick_do_not_starve_the_backfill(watch):
    history = History()
    old = lost_runs(history, 3, minutes=120)
    lost_runs(history, 20, minutes=1, results={"soak": Result(minutes=600)})
    with watch(history, config=CONFIG + "reconcile_share = 0.03") as run:
        install_at_the_end(run, history)
        run.run_for(hours=1)
    assert all(tick.report.cut_short for tick in run.ticks)
    assert sent_job_ids(run) == job_ids(*old)


def test_an_outage_of_whyred_with_more_runs_than_a_page_loses_none(watch):
    history = History()
    history.step({"test": Result()})
    outage_began = history.now
    history.wait(1)
    history.push(lost=True)
    skipped = [
        history.broken_workflow(CI, conclusion="skipped", lost=True) for _ in range(105)
    ]  # in one second
    history.wait(1)
    skipped += [history.broken_workflow(CI, conclusion="skipped", lost=True) for _ in range(20)]
    history.wait(120)
    with watch(history) as run:
        run.run_until(outage_began)
        install_at_the_end(run, history)
        run.run_for(minutes=15)
    found = sorted(message.body["run"]["id"] for message in sent(run, "run_updated"))
    assert found == [attempt["workflow_run"]["id"] for attempt in skipped]


def two_repositories(folder, busy_runs):
    busy, quiet = History(1, repository="acme/busy"), History(2, repository="acme/quiet")
    lost_runs(busy, busy_runs, minutes=20)
    quiet.now = busy.now
    attempts = lost_runs(quiet, 1, minutes=15)
    write_recording(folder, busy, quiet)
    return quiet, attempts


def test_a_busy_repository_does_not_starve_a_quiet_one(tmp_path, watch):
    quiet, attempts = two_repositories(tmp_path, busy_runs=60)
    with watch(None, config=CONFIG + "reconcile_share = 0.03") as run:
        install_at_the_end(run, quiet)
        run.run_for(minutes=15)
    assert run.ticks[-1].report.cut_short
    assert set(job_ids(*attempts)) <= set(sent_job_ids(run))


def test_one_repositorys_trouble_does_not_stop_another(tmp_path, watch):
    quiet, attempts = two_repositories(tmp_path, busy_runs=2)
    with watch(None) as run:
        install_at_the_end(run, quiet)
        query = run.services.table.query

        def damaged(pk, **range_):
            if "acme/busy" in pk:
                raise RuntimeError("damaged")
            return query(pk, **range_)

        run.services.table.query = damaged
        run.run_for(minutes=10)
    assert {subject for subject, _ in troubles(run)} == {"acme/busy"}
    assert sent_job_ids(run) == job_ids(*attempts)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('[[repositories]]\nname = "ACME/quiet"', {"acme/quiet"}),
        ('[[repositories]]\nname = "acme/*"', {"acme/busy", "acme/quiet"}),
        ('[[repositories]]\nname = "*"\n[github]\ninstallations = [99]', set()),
    ],
)
def test_only_configured_repositories_and_installations_are_asked(tmp_path, watch, config, expected):
    quiet, _ = two_repositories(tmp_path, busy_runs=1)
    with watch(None, config=config) as run:
        install_at_the_end(run, quiet)
        run.run_for(minutes=10)
    assert {message.body["repository"]["name"] for message in run.sent} == expected


@pytest.mark.parametrize("with_token", [False, True])
def test_a_renamed_repository_is_not_read_again_under_its_old_name(watch, with_token):
    history = History()
    lost_runs(history, 1, minutes=60)
    with watch(history) as run:
        if with_token:
            run.services.secrets[SecretName.GITHUB] = {"token": run.github.token}
        old = Repository(name="acme/gadgets", default_branch="main", url="https://github.com/acme/gadgets")
        served = served_repositories(run.services.table, run.clock)
        served.put(old.name, Served(repository=old, last_event_at=run.clock.now))
        run.github.renamed[old.name] = "acme/widgets"
        install_at_the_end(run, history)
        run.run_for(minutes=10)
    assert {message.body["repository"]["name"] for message in run.sent} == {"acme/widgets"}


def test_a_token_beside_an_app_id_without_its_key_is_used_as_a_token(watch):
    history = History()
    lost_runs(history, 1, minutes=60)
    with watch(history, config='[[repositories]]\nname = "acme/widgets"') as run:
        run.services.secrets[SecretName.GITHUB] = {"token": run.github.token, "app_id": "", "private_key": ""}
        install_at_the_end(run, history)
        run.run_for(minutes=10)
    assert troubles(run) == []
    assert {message.body["repository"]["name"] for message in run.sent} == {"acme/widgets"}
