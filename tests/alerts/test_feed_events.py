from random import Random

import pytest

from tests.support.notify import blaming, fixed, incident, point, relapsed, view
from whyred.alerts import feed
from whyred.alerts.silence import Silence
from whyred.model.handling import Handling

TAKEN = Handling(taken_by="ana")
SNOOZED = Handling(snoozed_until=point(20).at)


def events(*reports, unanswered=lambda: False):
    """Return the changes that are sent. A send that gets no answer ends the turn of its report."""
    state, sent = None, []
    for report in reports:
        while not isinstance(change := feed.next_change(state, report), Silence):
            state = feed.before_sending(state, change, report)
            sent.append((state.sequence, change))
            if unanswered():
                break
            state = feed.after_sending(state)
        if state and change is Silence.NO_NEWS:
            state = feed.with_latest_failure(state, report.incident)
    return sent


def changes(*reports, **options):
    return " ".join(change for _, change in events(*reports, **options))


def test_each_change_is_one_event_and_more_failures_are_none():
    life = [view(), view(incident(failures=9)), view(incident(investigation=blaming()))]
    life += [view(handling=TAKEN), view(handling=TAKEN), view(fixed()), view(fixed()), view(relapsed())]
    assert changes(*life) == "opened updated taken ended relapsed"


def test_what_was_over_before_it_was_sent_is_never_sent():
    assert changes(view(fixed())) == ""


def test_an_ending_that_proves_wrong_is_no_relapse():
    assert changes(view(), view(fixed()), view()) == "opened ended reopened"


def test_a_late_pass_between_known_failures_is_no_relapse():
    assert changes(view(), view(incident(last_seen=point(9))), view(relapsed())) == "opened"


def test_a_relapse_waits_for_a_snooze_but_an_ending_does_not():
    snoozed = [view(each, handling=SNOOZED) for each in (incident(), fixed(), relapsed())]
    assert changes(view(), *snoozed) == "opened snoozed ended"
    assert changes(view(), *snoozed, view(relapsed())).endswith("ended relapsed")


def test_a_relapse_is_not_taken_by_whoever_had_the_last_episode():
    life = [view(each, handling=TAKEN) for each in (incident(), fixed(), relapsed())]
    assert changes(*life) == "opened taken ended relapsed"


def test_an_unanswered_opening_is_repeated_under_its_number_but_not_after_the_end():
    assert events(view(), view(), view(fixed()), unanswered=lambda: True) == [
        (1, "opened"),
        (1, "opened"),
        (2, "ended"),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_whatever_answers_are_lost_a_life_with_one_relapse_opens_at_most_twice_and_ends(seed):
    random = Random(seed)
    life = [view(), view(handling=TAKEN), view(fixed()), view(relapsed()), view(fixed(relapses=1))]
    turns = [report for report in life for _ in range(random.randint(1, 3))]
    sent = events(*turns, *[life[-1]] * 20, unanswered=lambda: random.random() < 0.4)
    numbers = [number for number, _ in sent]
    assert numbers == sorted(numbers)
    assert len({number for number, change in sent if change in ("opened", "relapsed")}) <= 2
    assert [change for _, change in sent if change != "updated"][-1] == "ended"
