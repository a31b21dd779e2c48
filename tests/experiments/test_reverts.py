import json

import pytest

from tests.experiments.histories import ask, calls, settings, the_incident, untested_range
from tests.support.pipeline import pipeline
from whyred.errors import WhyredError
from whyred_cli.standins.faults import Kind


def replaying(history, folder, **values):
    return pipeline(history, folder, config=settings(**{"reverts": True, **values}), reconcile=False)


def revert(run, minutes=1):
    answer = ask(run, "request_revert", by="@dev-1")
    run.run_for(minutes=minutes)
    return answer, the_incident(run).investigation.revert


def test_a_draft_with_the_evidence_is_opened_once_even_if_githubs_answer_is_lost(tmp_path):
    history = untested_range(3, guilty=1)
    with replaying(history, tmp_path) as run:
        assert calls(run.run(), "graphql") == []
        run.github.faults.fail_next(Kind.ERROR_AFTER_WRITE, write=True)
        _, opened = revert(run, minutes=5)
        assert (opened.state, opened.sha) == ("opened", history.shas[1])
        assert revert(run) == (f"Draft pull request #{opened.pull} reverts {opened.sha[:7]} already.", opened)
        (write,) = calls(run, "graphql")
    sent = write["body"]["variables"]["input"]
    assert (sent["title"], sent["draft"]) == ('Revert "Change 1"', True)
    for part in ("Reverts #101", f"**Culprit:** {opened.sha}", "passes on its parent", "test_rounding"):
        assert part in sent["body"]
    assert "@dev-1" not in json.dumps(sent, ensure_ascii=False)


def test_a_conflict_is_reported_and_a_person_may_ask_again(tmp_path):
    with replaying(untested_range(1), tmp_path, workflows=[]) as run:
        run.run().github.conflicting_pulls.add(100)
        _, failed = revert(run)
        assert (failed.state, "conflict" in failed.reason.lower()) == ("failed", True)
        run.github.conflicting_pulls.clear()
        assert revert(run, minutes=5)[1].state == "opened"


def test_a_commit_that_came_without_a_pull_request_gets_its_command(tmp_path):
    history = untested_range(1)
    history.pulls.clear()
    with replaying(history, tmp_path, workflows=[]) as run:
        assert f"`git revert {history.shas[0][:12]}`" in revert(run.run())[1].reason


@pytest.mark.parametrize(
    ("commits", "values", "reason"),
    [(1, {"reverts": False}, "switched off"), (3, {}, "no suspect or culprit")],
)
def test_it_needs_the_setting_and_a_suspect(tmp_path, commits, values, reason):
    with replaying(untested_range(commits), tmp_path, workflows=[], **values) as run:
        run.run()
        with pytest.raises(WhyredError, match=reason):
            revert(run)
