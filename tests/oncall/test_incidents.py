from datetime import timedelta

import pytest

from tests.support.history import History, Result, failed
from tests.support.oncall import ROUNDING, reader_of
from tests.support.pipeline import pipeline
from whyred.clock import timestamp
from whyred.errors import BadInput
from whyred.model.incident import Ending, IncidentRef
from whyred.oncall.questions import incidents
from whyred.oncall.questions.incidents import IncidentFilter, find_incident, incident_story, list_incidents
from whyred.oncall.questions.names import Ambiguous, NothingNamed
from whyred.oncall.questions.search import search


def first_bad(reader, world, **wanted):
    names = {sha: name for name, sha in world.shas.items()}
    return [names[each.first_bad.sha] for each in list_incidents(reader, IncidentFilter(**wanted)).incidents]


def add_ended(reader, model, count, ending=Ending.FIXED):
    """Older than all the others, and three to a second, so that pages end between equal times."""
    for number in range(count):
        opened_at = model.opened_at - timedelta(days=1, seconds=number // 3)
        incident = model.model_copy(
            update={"id": f"0000{number:04}", "ending": ending, "opened_at": opened_at}
        )
        reader.store.incidents().put(incident.id, incident)
        row = IncidentRef(
            id=incident.id,
            branch="main",
            cause=model.cause,
            jobs=1,
            first_bad_sha="0",
            began_at=opened_at,
            ending=ending,
        )
        reader.store.incident_index().put(f"{timestamp(opened_at)}#{incident.id}", row)


def all_pages(reader, wanted, limit):
    pages, cursor = [], None
    while cursor or not pages:
        page = list_incidents(reader, wanted, limit=limit, cursor=cursor)
        pages.append([each.id for each in page.incidents])
        cursor = page.next_cursor
    return pages


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({}, ["worse", "bad", "broke"]),
        ({"state": "open"}, ["worse", "bad"]),
        ({"state": "ended"}, ["broke"]),
        ({"state": "fixed"}, ["broke"]),
        ({"state": "closed"}, []),
        ({"category": "build"}, ["broke"]),
        ({"job": "BUILD"}, ["broke"]),
    ],
)
def test_filters(reader, world, wanted, expected):
    assert first_bad(reader, world, **wanted) == expected


@pytest.mark.parametrize("state", ["all", "open"])
def test_since_leaves_out_what_opened_before(reader, world, rounding, state):
    assert first_bad(reader, world, state=state, since=rounding.opened_at + timedelta(seconds=1)) == ["worse"]


@pytest.mark.parametrize("limit", [7, 100, 123])
def test_pages_hold_every_incident_once_and_none_is_empty(reader, rounding, limit):
    add_ended(reader, rounding, 243)
    pages = all_pages(reader, None, limit)
    ids = [each for page in pages for each in page]
    assert len(ids) == len(set(ids)) == 246
    assert all(pages)


def test_open_incidents_page_too(reader):
    assert [len(page) for page in all_pages(reader, IncidentFilter(state="open"), 1)] == [1, 1]


def test_a_filter_that_runs_out_of_reads_says_where_to_go_on(reader, rounding, monkeypatch):
    add_ended(reader, rounding, 5, Ending.STALE)
    monkeypatch.setattr(incidents, "MOST_INDEX_ROWS", 2)
    pages = all_pages(reader, IncidentFilter(state="stale"), 20)
    assert pages[0] == []
    assert sum(map(len, pages)) == 5


def test_withdrawn_incidents_are_listed_only_when_asked_for(reader, rounding):
    add_ended(reader, rounding, 1, Ending.WITHDRAWN)
    listed = {
        state: all_pages(reader, IncidentFilter(state=state), 20)[0]
        for state in ("all", "ended", "withdrawn")
    }
    assert [state for state, ids in listed.items() if "00000000" in ids] == ["withdrawn"]


def test_a_made_up_cursor_is_refused(reader):
    with pytest.raises(BadInput, match="cursor"):
        list_incidents(reader, cursor="x" * 5000)


def test_an_incident_is_found_by_the_start_of_its_id_or_by_its_page(reader, rounding):
    for text in (rounding.id[:5].upper(), f"https://ci.example/r/acme/widgets/incidents/{rounding.id}/?a=b"):
        assert find_incident(reader, text) == rounding


def test_a_shared_start_lists_the_incidents_and_a_slip_suggests_one(reader, rounding):
    add_ended(reader, rounding, 2)
    with pytest.raises(Ambiguous, match="00000001"):
        find_incident(reader, "0000")
    with pytest.raises(NothingNamed, match=f"Did you mean {rounding.id}"):
        find_incident(reader, f"z{rounding.id[1:]}")


def test_the_story_runs_from_the_last_pass_to_the_fix(reader, world):
    (fixed,) = list_incidents(reader, IncidentFilter(state="fixed")).incidents
    story = incident_story(reader, fixed.id)
    told = [(event.kind, event.sha) for event in story.timeline if event.sha]
    names = {"last_good": "start", "first_bad": "broke", "last_seen": "still broken", "ended": "fixed"}
    assert told == [(kind, world.shas[name]) for kind, name in names.items()]
    assert story.commits[world.shas["fixed"]].title == "Restore the total"
    assert "cart_total" in story.failure.line


def test_a_cause_that_comes_back_names_its_earlier_incident(tmp_path):
    history = History()
    for results, times, minutes in ((Result(), 1, 30), (failed(ROUNDING), 2, 30), (Result(), 2, 24 * 60)):
        history.step({"test": results}, times=times, minutes=minutes)
    history.step({"test": failed(ROUNDING)}, times=2)
    with pipeline(history, tmp_path, reconcile=False) as run:
        reader = reader_of(run.run().services)
        new, old = list_incidents(reader).incidents
        assert [(row.id, row.ending) for row in incident_story(reader, new.id).earlier] == [(old.id, "fixed")]
        assert incident_story(reader, old.id).earlier == ()


def test_search_tells_how_a_cause_ended(reader, world):
    (hit,) = search(reader, "CART_TOTAL declared").hits
    assert (hit.kind, hit.ending, hit.fixed_sha) == ("incident", "fixed", world.shas["fixed"])


def test_search_finds_flakes_and_failures_that_never_became_incidents(reader):
    assert [hit.kind for hit in search(reader, "test_race").hits] == ["flake"]
    assert [(hit.kind, hit.pull) for hit in search(reader, "F821").hits] == [("run", 7)]


def test_a_pasted_error_with_other_numbers_is_found_as_similar(reader):
    answer = search(
        reader,
        "2026-01-01T00:00:00Z native/cart.cc:999:1: error: 'cart_total' was not declared in this scope",
    )
    assert (answer.exact, [hit.cause.category for hit in answer.hits]) == (False, ["build"])


def test_search_finds_nothing_for_other_words(reader):
    assert search(reader, "error: segmentation fault in the linker").hits == ()
