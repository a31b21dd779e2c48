from datetime import timedelta
from functools import reduce
from itertools import permutations

import pytest

from tests.support.failures import compile_error, pytest_assertion
from tests.support.history import CI, START, History, Result, Workflow, failed
from tests.support.pipeline import channel_posts, pipeline, replay_history
from whyred.category import Category
from whyred.model import result as model
from whyred.model.merge_queue import QueueRun
from whyred.model.run import Attempt, Pull, Run
from whyred.verdicts.merge_queue import entries_of, find_blockages, with_attempt, with_result
from whyred.verdicts.service.merge_queue import queue_entries

LICENCE = pytest_assertion("solver", "test_starts", "RuntimeError: the licence has expired")


def run_of(number, pull, base="main", workflow=1):
    queued = Pull(number=pull, base_branch="main", base_sha=base)
    at = START + timedelta(minutes=10 * number)
    return Run(
        id=number,
        number=number,
        workflow_id=workflow,
        workflow="CI",
        event="merge_group",
        sha=f"entry-{number}",
        created_at=at,
        pull=queued,
    )


def failure_of(run, signature, job_id=1, attempt=1):
    return model.Result(
        job_id=job_id,
        run_id=run.id,
        run_number=run.number,
        attempt=attempt,
        workflow_id=1,
        workflow="CI",
        name=f"test {job_id}",
        sha=run.sha,
        outcome=model.Outcome.FAILED,
        run_created_at=run.created_at,
        finished_at=run.created_at + timedelta(minutes=job_id),
        causes=(model.Cause(category=Category.TEST, signature=signature),),
    )


def attempt_of(run, conclusion, number=1):
    return Attempt(
        run=run, number=number, conclusion=conclusion, finished_at=run.created_at + timedelta(minutes=5)
    )


def queue(text):
    """`7x` is #7 failing with cause x, and `7.` passing; `^` stacks it; `'` is another workflow."""
    runs = []
    for number, word in enumerate(text.split(), 1):
        run = run_of(
            number, int(word[0]), f"entry-{number - 1}" if "^" in word else "main", 1 + ("'" in word)
        )
        known = (
            QueueRun(run=run) if word[1] == "." else with_result(QueueRun(run=run), failure_of(run, word[1]))
        )
        runs.append(with_attempt(known, attempt_of(run, "success" if word[1] == "." else "failure")))
    return runs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1x 2x 3x", [("x", 3, None)]),
        ("1x 2x 3x 4. 5x", [("x", 3, 4)]),
        ("1x 2y 3x 4x", [("x", 3, None)]),
        ("1x 2x 3.' 4x", [("x", 3, None)]),
        ("1x 2x 3x 4y 5y 6y", [("xy", 6, None)]),
        ("1x 2x 3x 4. 5y 6y 7y", [("x", 3, 4), ("y", 3, None)]),
        ("1x 2x 3. 4x", []),
        ("1x 2y 3z", []),
        ("1x 1x 1x", []),
        ("1x 2x^ 3x^ 4x^", []),
    ],
)
def test_one_cause_in_three_unrelated_entries_in_a_row_blocks_the_queue(text, expected):
    for runs in (queue(text), queue(text)[::-1]):
        found = find_blockages(runs, 3)
        assert [("".join(b.causes), len(b.failed), b.passed and b.passed.pull) for b in found] == expected


def test_a_runs_facts_give_one_state_in_any_order():
    run = run_of(1, 7)
    facts = [
        failure_of(run, "x", 1),
        attempt_of(run, "failure"),
        failure_of(run, "y", 2, 2),
        failure_of(run, "y", 3, 2),
    ]

    def add(known, fact):
        return with_attempt(known, fact) if isinstance(fact, Attempt) else with_result(known, fact)

    (state,) = {reduce(add, order * 2, QueueRun(run=run)) for order in permutations(facts)}
    assert [(each.cause.signature, len(each.jobs)) for each in state.failures] == [("y", 2)]


def test_an_entry_that_is_rebuilt_behind_an_ejected_one_counts_once_from_when_it_was_queued():
    runs = queue("1x 2x^ 2.")
    runs[2] = runs[2].model_copy(update={"merged": True})
    found = [(each.pull, each.outcome, each.ended_at - each.queued_at) for each in entries_of(runs)]
    assert found == [(1, "ejected", timedelta(minutes=1)), (2, "merged", timedelta(minutes=15))]


def enqueue(history, number, result, **how):
    entry = history.merge_queue(CI, {"test": result}, history.pull_request(number), **how)
    history.wait(20)
    return entry


@pytest.mark.parametrize("seed", [1, 2])
def test_a_blocked_queue_is_one_post_and_its_pull_requests_are_told_that_it_is_not_them(tmp_path, seed):
    history = History(seed, disorder=seed > 1)
    history.step({"test": Result()})
    for number in range(1, 6):
        enqueue(history, number, failed(LICENCE))
    history.merge(enqueue(history, 6, Result()))
    with pipeline(history, tmp_path) as run:
        report = run.run().report()
        assert all(
            "it is not this change" in run.github.comments(number)[0]["body"] for number in range(1, 6)
        )
    assert [(each["kind"], each["ending"], each["blame"]) for each in report["incidents"]] == [
        ("merge_queue", "fixed", None)
    ]
    assert {cause["verdict"] for each in report["runs"] for cause in each["causes"]} == {"broken_on_base"}
    assert (len(channel_posts(report)), report["flaky"]) == (1, [])


def test_a_cause_that_broke_the_branch_gets_no_second_post_for_the_queue(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(LICENCE)}, times=2)
    for number in range(1, 5):
        enqueue(history, number, failed(LICENCE))
    assert [each["kind"] for each in replay_history(history, tmp_path)["incidents"]] == ["break"]


def test_an_entry_that_passed_alone_is_told_which_one_is_ahead_of_it(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.run(CI, {"test": Result()}, pull=(pull := history.pull_request(2)))
    history.wait(20)
    ahead = history.merge_queue(CI, {"test": Result(minutes=9)}, history.pull_request(1))
    history.merge_queue(
        CI, {"test": failed(compile_error("rank", "score_of"), minutes=2)}, pull, behind=ahead
    )
    with pipeline(history, tmp_path) as run:
        ((cause,),) = [summary.causes for summary in run.run().workspace().store.summaries().query()]
    assert (cause.verdict, "passed alone and fails on top of #1" in cause.evidence) == ("new", True)


def test_where_ci_runs_only_in_the_queue_a_merged_commit_carries_its_results(tmp_path):
    history = History()
    history.merge(enqueue(history, 1, Result()))
    enqueue(history, 2, failed(LICENCE))
    history.merge(enqueue(history, 3, Result()))
    with pipeline(history, tmp_path) as run:
        report = run.run().report()
        entries = queue_entries(run.workspace().store, "main", START)
    assert (report["health"], report["incidents"]) == ({"acme/widgets main": "green"}, [])
    assert [entry.outcome for entry in entries] == ["merged", "ejected", "merged"]


def test_a_workflow_that_also_runs_on_pushes_is_judged_by_those(tmp_path):
    history = History()
    history.step({"test": Result()})
    entry = enqueue(history, 1, Result())
    history.merge(entry)
    history.run(Workflow(12, "Docs"), {"build": Result()})
    with pipeline(history, tmp_path) as run:
        results = run.run().workspace().store.results(entry["workflow_run"]["head_sha"]).query()
    assert {result.job: result.branch for result in results} == {"CI / test": None, "Docs / build": "main"}


def test_an_entry_behind_a_failing_one_is_told_which_one_that_is(tmp_path):
    history, broken = History(), failed(compile_error("rank", "score_of"))
    history.step({"test": Result()})
    enqueue(history, 2, broken, behind=history.merge_queue(CI, {"test": broken}, history.pull_request(1)))
    with pipeline(history, tmp_path) as run:
        summaries = run.run().workspace().store.summaries().query()
    told = [cause.evidence for summary in summaries for cause in summary.causes]
    assert "#1, ahead of it in the merge queue, fails the same way" in told
    (comment,) = [each["body"] for each in run.github.comments(2)]
    assert "Already broken without this change" in comment
    assert "base branch" not in comment
