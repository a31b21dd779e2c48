import pytest

from tests.support import failures
from tests.support.history import History, Result, failed, skipped
from tests.support.pipeline import DEFAULT_CONFIG, channel_posts, replay_history
from tests.support.timelines import derive, result
from whyred.incidents.shards import ShardRules, shards_among

HEADER = failures.pytest_assertion("header", "test_renders")


def families(names, **rules):
    return sorted({shard.family for shard in shards_among(names, ShardRules(**rules), "CI").values()})


def numbered(*runs):
    """One string a run and one letter a job, as in `timelines`."""
    return [
        result(seq, letter, f"test ({number})", job_id=seq * 10 + number)
        for seq, run in enumerate(runs)
        for number, letter in enumerate(run, 1)
        if letter != " "
    ]


@pytest.mark.parametrize(
    ("pattern", "numbers", "family"),
    [
        ("test ({})", range(1, 5), "test"),
        ("Test group {}", range(1, 4), "Test"),
        ("spec ({:02})", range(12), "spec"),
        ("rspec (6, {})", range(6), "rspec (6)"),
        ("rspec (4, {})", range(1, 5), "rspec (4)"),
        ("tests / 3.10 / Windows / {}", range(1, 3), "tests / 3.10 / Windows"),
        ("e2e_{}", range(3), "e2e"),
    ],
)
def test_jobs_that_count_up_from_the_start_are_shards(pattern, numbers, family):
    assert families(map(pattern.format, numbers)) == [family]


@pytest.mark.parametrize(
    "names",
    [
        ["node (18)", "node (20)"],
        ["node (20)", "node (21)", "node (22)"],
        ["python (3.0)", "python (3.1)"],
        ["gpus (1)", "gpus (2)", "gpus (4)"],
        ["api-v1", "api-v2"],
        ["test (1)", "lint (2)"],
    ],
)
def test_versions_and_sizes_stay_apart(names):
    assert families(names) == sorted(names)


def test_each_leg_has_its_own_shards():
    names = [f"test ({node}, {shard})" for node in (18, 20) for shard in (1, 2)]
    assert families(names) == ["test (18)", "test (20)"]


def test_configuration_declares_and_denies_shards():
    names = ["e2e (a-m)", "e2e (n-z)", "tier 1", "tier 2"]
    assert families(names, shards=("CI / e2e (*)",), not_shards=("tier *",)) == ["e2e", "tier 1", "tier 2"]


@pytest.mark.parametrize(
    ("runs", "count", "cleared"),
    [
        (["...", "a..", ".a.", "..a"], 3, None),
        (["...", "a..", ".. "], 1, None),  # the third may have the test now
        (["...", "a..", "..."], 1, 2),
        (["...", "a  ", "a  ", "a  ", "a  ", ".  "], 4, None),  # each failure cancelled the others
        (["...", "a..", "..B"], 1, None),  # the third never reached its tests
        (["..b", "a.b", "..b"], 1, 2),  # a job that is always red does not hold the others' fixes back
        (["..", ".a", ". ", ". ", ". ", ". ", ". "], 1, None),  # the job that failed has not run again
    ],
)
def test_a_failure_is_followed_across_numbered_jobs(runs, count, cleared):
    [span] = [span for span in derive(numbered(*runs)).spans if span.key == "a"]
    assert (span.count, span.cleared and span.cleared.seq) == (count, cleared)


@pytest.mark.parametrize(
    ("jobs", "declared"),
    [(["test (1)", "test (2)", "test (3)"], ""), (["e2e a", "e2e b", "e2e c"], '"e2e *"')],
)
def test_a_test_that_moves_between_shards_is_one_incident_and_no_flake(tmp_path, jobs, declared):
    history = History()
    history.step(dict.fromkeys(jobs, Result()))
    for failing in (0, 1, 2):
        history.step({job: Result(minutes=2) for job in jobs} | {jobs[failing]: failed(HEADER, minutes=9)})
    fix = history.step(dict.fromkeys(jobs, Result()))
    config = DEFAULT_CONFIG.replace('name = "*"', f'name = "*"\nshards = [{declared}]')
    report = replay_history(history, tmp_path, config=config, reconcile=False)
    assert [(i["fixed_sha"], len(i["jobs"])) for i in report["incidents"]] == [(fix, 3)]
    assert (len(channel_posts(report)), report["flaky"]) == (1, [])


def test_a_numbered_job_that_pushes_skip_does_not_hold_back_the_fix_of_another(tmp_path):
    history = History()
    history.step({"tier 1": Result(), "tier 2": Result()})
    history.step({"tier 1": failed(HEADER), "tier 2": skipped()}, times=2)
    fix = history.step({"tier 1": Result(), "tier 2": skipped()})
    assert [i["fixed_sha"] for i in replay_history(history, tmp_path, reconcile=False)["incidents"]] == [fix]
