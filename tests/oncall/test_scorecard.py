from datetime import timedelta

import pytest

from tests.support.history import START
from tests.support.notify import blaming, fixed, incident, sha
from tests.support.oncall import perform, reader_of
from tests.support.tangled import tangle
from whyred.model.blame import BisectionReport, Suspect
from whyred.model.handling import CulpritNamed, Handling
from whyred.oncall.questions.scorecard import scorecard, settled_blames, was_corrected


def named(culprit, **fields):
    suspect = Suspect(sha=culprit) if culprit else None
    return Handling(
        corrections=(CulpritNamed(kind="culprit", by="ana", at=START, culprit=suspect, **fields),)
    )


def bisected(culprit):
    report = BisectionReport(state="proven", commits=3, remaining=(culprit,), guess=blaming().suspects[0])
    return incident(investigation=blaming(suspects=(Suspect(sha=culprit, proven=True),), bisection=report))


@pytest.mark.parametrize(
    ("stored", "handling", "known_by", "is_right", "is_corrected"),
    [
        (incident(investigation=blaming()), named(sha(4)), "person", True, False),
        (incident(investigation=blaming()), named(sha(5)), "person", False, True),
        (incident(investigation=blaming()), named(None), "person", False, True),
        (bisected(sha(4)), Handling(), "bisection", True, False),
        (bisected(sha(3)), Handling(), "bisection", False, False),
        (bisected(sha(3)), named(sha(3)), "person", False, False),
        (fixed(investigation=blaming(), reverted_sha=sha(4)), Handling(), "revert", True, False),
        (fixed(investigation=blaming(), reverted_sha=sha(3)), Handling(), "revert", False, False),
    ],
)
def test_a_guess_is_judged_by_what_became_known_and_not_by_itself(
    stored, handling, known_by, is_right, is_corrected
):
    (settled,) = settled_blames(stored, handling)
    assert (settled.known_by, settled.is_right, was_corrected(stored, handling)) == (
        known_by,
        is_right,
        is_corrected,
    )


def test_an_ordinary_fix_or_an_undone_correction_settles_nothing():
    stored = fixed(investigation=blaming())
    assert [
        *settled_blames(stored, Handling()),
        *settled_blames(stored, named(sha(5), undone_at=START)),
    ] == []


def test_each_figure_comes_with_its_cases(tmp_path):
    with tangle().copy(tmp_path) as site:
        perform(site.services, "blame", id=site.incident("TestRates").id, sha=site.shas["shipping"])
        perform(site.services, "blame", id=site.incident("test_tax").id, sha=site.shas["start"])
        perform(site.services, "pick", id=site.incident("F821").id, line="3")
        reader = reader_of(site.services)
        card, empty = (
            scorecard(reader, reader.now - span) for span in (timedelta(days=30), timedelta(minutes=1))
        )
    assert (card.right.count, card.right.cases, card.known_by) == (2, 3, {"person": 2, "revert": 1})
    assert (card.corrected.count, card.corrected.cases, card.unknown_causes.count) == (2, 8, 0)
    assert [miss.culprit_sha for miss in card.misses] == [site.shas["start"]]
    assert 0 <= card.median_seconds_to_alert <= card.longest_seconds_to_alert < 3600
    assert (empty.right.rate, empty.corrected.rate, empty.median_seconds_to_alert) == (None, None, None)
