"""Counting quarantined tests' passes."""

from collections import Counter
from datetime import timedelta
from random import Random

import pytest

from tests.support.pipeline import bare_workspace, take_messages
from tests.support.timelines import at, result
from whyred.flakes.quarantine.observing import JobOutcomes, observation_of
from whyred.flakes.quarantine.reenabling import Observation, counted_from, with_new_counts
from whyred.flakes.service.quarantine_tally import observe
from whyred.messages.notices import Notice
from whyred.model.flake import Quarantine, QuarantinedTest
from whyred.ports.storage import QueueName
from whyred.store.partitions import Store, padded


def quarantine(issue=1, **fields):
    test = QuarantinedTest(test=f"test_{issue}", families=("CI / test",), **fields)
    return Quarantine(
        issue=issue, url="", is_open=True, tests=(test,), by_whyred=True, opened_at=at(-1), updated_at=at(-1)
    )


def seen(hour, outcome, issue=1):
    return Observation(at=at(hour), family="CI / test", issues=(issue,), **{outcome: ("test_1",)})


@pytest.mark.parametrize("seed", range(10))
def test_counting_from_checkpoints_gives_the_passes_since_the_last_failure(seed):
    rng, stored, known = Random(seed), quarantine(), []
    outcomes = rng.choices(["passed", "failed"], [12, 1], k=50)
    for hour in sorted(range(50), key=lambda hour: hour + rng.uniform(0, 4)):
        known.append(seen(hour, outcomes[hour]))
        stored = with_new_counts(stored, [each for each in known if each.at >= counted_from(stored)])
    assert stored.tests[0].passes == ["failed", *outcomes][::-1].index("failed")
    assert counted_from(stored) > at(40)


def test_passes_that_an_earlier_release_counted_are_kept():
    counted = with_new_counts(quarantine(passes=40), [seen(1, "passed"), seen(2, "passed", issue=2)])
    assert counted.tests[0].passes == 41


def test_a_package_that_passes_whole_passes_its_test():
    outcomes = JobOutcomes(passed={"suite queue"})
    observation = observation_of(result(1, "."), outcomes, [quarantine(suite="suite queue"), quarantine(2)])
    assert (observation.passed, observation.issues) == (("test_1",), (1,))


class CountingTable:
    def __init__(self, table):
        self._table, self.calls = table, Counter()

    def __getattr__(self, name):
        self.calls[name] += 1
        return getattr(self._table, name)


def test_a_job_that_passes_100_quarantined_tests_makes_few_calls_and_all_recover_on_time(tmp_path):
    issues = range(1, 101)
    with bare_workspace(tmp_path) as run:
        table, workspace = CountingTable(run.services.table), run.workspace()
        store = Store(table, run.services.clock, workspace.store.repository)
        store.quarantines().write_many({padded(issue): quarantine(issue, rate=0.25) for issue in issues})
        outcomes, notices = JobOutcomes(passed=[f"test_{issue}" for issue in issues]), []
        for number in range(11):
            table.calls.clear()
            job = result(number, ".", finished_at=at(0) + timedelta(minutes=number))
            observe(job, outcomes, issues, store, workspace.outbox)
            assert table.calls.total() <= 13
            notices.append(len(take_messages(run.services, QueueName.NOTIFY, Notice)))
    assert notices == [0] * 9 + [5, 100]
