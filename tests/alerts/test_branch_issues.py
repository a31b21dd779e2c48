import pytest

from tests.support.failures import compile_error, pytest_assertion
from tests.support.history import History, Result, failed
from tests.support.notify import ROUNDING, blaming, channel, incident, point, until_done
from tests.support.pipeline import DEFAULT_CONFIG, pipeline
from whyred.adapters.github.repository import RepositoryApi
from whyred.messages.notices import BranchChanged
from whyred.model.family import Family, Streak, Trouble
from whyred.model.repository import Branch
from whyred.model.result import JobRef
from whyred.ports.refusals import Gone
from whyred_cli.standins.faults import Kind

TITLE = "There are {} Recurrently Failing Jobs on acme/widgets main"


@pytest.fixture
def run(tmp_path):
    with channel(tmp_path) as run:
        run.workspace().store.branches().put("main", Branch(name="main", head="", head_seq=6, last_seq=6))
        yield run


def failing(run, *jobs, minutes=30):
    troubles = run.workspace().store.troubles("main")
    for key in troubles.items():
        troubles.delete(key)
    for job in jobs:
        where = {"first_bad": point(5), "last_bad": point(6), "latest": JobRef(job=job, job_id=1, run_id=1)}
        streak = Streak(
            family=job, branch="main", jobs=(job,), failures=2, keys=("rounding",), cause=ROUNDING, **where
        )
        troubles.put(
            job,
            Trouble(
                family_key=job,
                workflow_id=1,
                events=("push",),
                job_name=job,
                last=point(6),
                last_run_id=1,
                streaks=(streak,),
            ),
        )
    run.clock.advance(minutes=minutes)
    until_done(run, BranchChanged(**run.workspace().envelope, branch="main"))


def issue(run):
    (only,) = run.github.issues()
    return only


def comments(run):
    return [comment["body"] for comment in run.github.comments(issue(run)["number"])]


def test_jobs_are_listed_under_their_cause_with_its_suspect(run):
    run.keep(incident(investigation=blaming()))
    failing(run, "CI / a", "CI / @team")
    body = issue(run)["body"]
    assert issue(run)["title"] == TITLE.format(2)
    assert body.count("### `test_rounding fails: AssertionError") == 1
    assert "- `CI / @team` has failed consecutively since [05abcde]" in body
    assert "It removes `round_half` from `src/ledger.py`." in body


def test_a_notice_with_nothing_new_costs_no_call(run):
    failing(run)
    assert run.services.github.calls == 0
    failing(run, "a")
    calls = run.services.github.calls
    failing(run, "a")
    assert run.services.github.calls == calls


def test_changes_in_quick_succession_share_a_comment_while_the_title_keeps_up(run):
    failing(run, "a")
    failing(run, "a", "b", minutes=1)
    failing(run, "b", "c", minutes=1)
    assert (issue(run)["title"], comments(run)) == (TITLE.format(2), [])
    failing(run, "b", "c")
    (comment,) = comments(run)
    assert "2 jobs started failing" in comment
    assert "1 job stopped failing" in comment


@pytest.mark.parametrize("kind", [None, *Kind])
def test_it_closes_on_green_and_reopens_on_red_whatever_the_faults(run, kind):
    states = []
    for jobs in (["a"], [], ["b"]):
        for _ in range(2 if kind else 0):
            run.github.faults.fail_next(kind, write=True)
        failing(run, *jobs, minutes=1)
        states.append(issue(run)["state"])
    assert states == ["open", "closed", "open"]
    assert [comment[:22] for comment in comments(run)] == ["**1 job stopped failin", "**1 job started failin"]


def test_closed_by_a_person_it_stays_closed_until_another_job_fails(run):
    failing(run, "a", "b")
    run.api().update_issue(issue(run)["number"], state="closed")
    failing(run, "a")
    failing(run, "a")
    assert (issue(run)["state"], comments(run)) == ("closed", [])
    failing(run, "a", "c")
    failing(run, "a", "c")
    assert issue(run)["state"] == "open"


def test_what_people_wrote_is_kept(run):
    failing(run, "a")
    body = f"We are on it.\r\n{issue(run)['body']}\r\nSee the wiki."
    run.api().update_issue(issue(run)["number"], title="Red main", body=body)
    failing(run, "b")
    assert issue(run)["title"] == "Red main"
    assert issue(run)["body"].startswith("We are on it.")
    assert issue(run)["body"].endswith("See the wiki.")
    assert "`b`" in issue(run)["body"]
    assert "`a`" not in issue(run)["body"]


def test_a_deleted_issue_is_replaced(run, monkeypatch):
    def deleted(*_):
        raise Gone("This issue was deleted")

    failing(run, "a")
    with monkeypatch.context() as patched:
        patched.setattr(RepositoryApi, "issue", deleted)
        failing(run, "a", "b")
    failing(run, "a", "b", "c")
    titles = {found["number"]: found["title"] for found in run.github.issues()}
    assert titles == {1: TITLE.format(1), 2: TITLE.format(3)}


def test_a_removed_job_is_not_called_fixed(run):
    failing(run, "a")
    family = Family(key="a", name="a", workflow_id=1, seen_at=run.clock.now, removed_at=run.clock.now)
    run.workspace().store.families("main").put("a", family)
    failing(run)
    assert "`a` was removed from its workflow, not fixed" in comments(run)[0]


def test_a_renamed_job_is_not_said_to_start_failing(run):
    failing(run, "a")
    family = Family(key="a", name="a", workflow_id=1, seen_at=run.clock.now, renamed_to="b")
    run.workspace().store.families("main").put("a", family)
    failing(run, "b")
    failing(run, "b")
    assert "`a` was only renamed, and goes on failing as `b`" in comments(run)[0]
    assert "started" not in comments(run)[0]


def broken_then_fixed():
    history = History()
    history.step({"test": Result(), "native": Result()})
    broken = {
        "test": failed(pytest_assertion("ledger", "test_rounding")),
        "native": failed(compile_error("codec", "pack")),
    }
    history.step(broken, times=2)
    return history, history.step({"test": Result(), "native": Result()})


def test_the_closing_comment_names_the_commit_that_passed(tmp_path):
    history, fix = broken_then_fixed()
    with pipeline(history, tmp_path) as run:
        run.run()
        assert issue(run)["state"] == "closed"
        assert "".join(comments(run)).count(f"passed on [{fix[:7]}]") == 2


def test_nothing_is_written_unless_configured(tmp_path):
    with pipeline(broken_then_fixed()[0], tmp_path, config=DEFAULT_CONFIG.partition("[github]")[0]) as run:
        run.run()
        assert (len(run.slack.messages), run.github.writes) == (2, [])
