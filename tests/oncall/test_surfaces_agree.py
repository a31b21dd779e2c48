"""Slack, the terminal, the JSON and the pages say the same about each incident of a random history."""

import json
import re
from html import unescape
from random import Random

import pytest
from click.testing import CliRunner

from tests.support import failures
from tests.support.dashboard import API, PAGES, Caller
from tests.support.history import History, Result, failed
from tests.support.notify import read
from tests.support.oncall import perform, reader_of
from tests.support.pipeline import pipeline
from whyred.adapters.slack.commands import answer_command
from whyred.wording import duration
from whyred_cli.main import main

STEP_MINUTES = 45
# Each cause has jobs of its own, so that none hides another.
CAUSES = {
    "cart_total": (failures.compile_error("cart", "cart_total"), ("build",)),
    "test_tax": (failures.pytest_assertion("orders", "test_tax"), ("test (1/2)", "test (2/2)", "windows")),
    "mirror.example": (failures.MIRROR_DOWN, ("fetch a", "fetch b", "fetch c")),
    "F821": (failures.lint_finding("banner", "os"), ("lint",)),
}
BLAME_WORDS = r"\b(Culprit|Suspect|Possibly) [0-9a-f]{7}"


def random_history(rng):
    """Each cause comes and goes up to twice, for two commits or more. Also returns its red time."""
    history, steps = History(rng.randrange(1, 100), disorder=rng.random() < 0.5), 12
    red = {}
    for name in CAUSES:
        edges = sorted(rng.sample(range(1, steps + 2, 2), rng.choice((2, 4))))
        red[name] = [
            step for start, end in zip(edges[::2], edges[1::2], strict=True) for step in range(start, end)
        ]
    for step in range(steps):
        results = {}
        for name, (failure, jobs) in CAUSES.items():
            if step in red[name] and step - 1 not in red[name]:
                history.commit(f"Change {step}", failure.change if rng.random() < 0.7 else None)
            results |= dict.fromkeys(
                jobs, failed(failure, minutes=5) if step in red[name] else Result(minutes=5)
            )
        history.step(results, minutes=STEP_MINUTES)
    return history, {name: len(each) * STEP_MINUTES * 60 for name, each in red.items()}


def words(text):
    return " ".join(text.replace("\u2060", "").split())


def page_text(caller, address):
    return words(unescape(re.sub("<[^>]*>", "", caller.get(address).text.partition("<main")[2])))


def act_at_random(run, rng):
    for incident in reader_of(run.services).store.incidents().query():
        choices = [None, ("blame", {"nobody": True}), ("blame", {"sha": incident.first_bad.sha})]
        if chosen := rng.choice(choices + ([] if incident.ending else [("close", {})])):
            perform(run.services, chosen[0], "ana", id=incident.id, **chosen[1])
    run.run_for(minutes=15)


@pytest.mark.parametrize("seed", range(5))
def test_every_surface_gives_the_same_duration_jobs_blame_and_ending(tmp_path, seed):
    rng = Random(seed)
    history, red_seconds = random_history(rng)
    with pipeline(history, tmp_path, state=tmp_path / "state", reconcile=False) as run:
        act_at_random(run.run(), rng)
        caller = Caller(run.services).signed_in()
        incidents = caller.get(f"{API}/incidents").json["incidents"]
        posts = [words(read(message)) for message in run.slack.messages]
        said = {
            each["id"]: {
                "Slack's post": [post for post in posts if f"incident {each['id']}" in post][-1],
                "/whyred": words(read(answer_command(f"incident {each['id']}", "ana", run.services)[0])),
                "its page": page_text(caller, f"{PAGES}/incidents/{each['id']}"),
            }
            for each in incidents
        }
        listing, report = page_text(caller, f"{PAGES}/incidents"), run.report()

    def terminal(*arguments):
        return CliRunner().invoke(main, [*arguments, "--state", str(tmp_path / "state")]).stdout

    assert len(incidents) >= 3
    for incident in incidents:
        facts, surfaces = incident["facts"], said[incident["id"]]
        surfaces["the terminal"] = words(terminal("incident", incident["id"]))
        standing = facts["standing"]
        sentence = (
            f"{standing['lead']} {(standing['sha'] or '')[:7] or standing['person'] or ''}".strip()
            + standing["rest"]
        )
        accused = [f"{facts['blame_word']} {each['sha'][:7]}" for each in facts["suspects"][:1]]
        for name, text in surfaces.items():
            assert sentence in text, name
            assert sorted({found[0] for found in re.finditer(BLAME_WORDS, text)}) == accused, name
            assert all(job in text for job in facts["jobs"][:2]), name
        assert sentence in listing
        for name in ("its page", "the terminal", "/whyred"):
            assert f"{len(facts['jobs'])} job" in surfaces[name], name

        printed = json.loads(terminal("incident", incident["id"], "--json"))["incident"]["facts"]
        timeless = {"red_seconds": 0, "episodes": ()} if not incident["ending"] else {}
        assert printed | timeless == facts | timeless
        (entry,) = [each for each in report["incidents"] if each["id"] == incident["id"]]
        assert (entry["ending"], entry["blame"], entry["jobs"]) == (
            facts["ending"],
            facts["blame"],
            incident["jobs"],
        )
        if incident["ending"]:
            assert duration(facts["red_seconds"]) in sentence
        if incident["ending"] == "fixed":
            (cause,) = [name for name in CAUSES if name in facts["title"]]
            assert facts["red_seconds"] == pytest.approx(red_seconds[cause], abs=120)
            assert facts["failures"] == sum(each["failures"] for each in facts["episodes"])
            for name in ("its page", "the terminal", "/whyred"):
                assert f"{facts['failures']} failures" in surfaces[name], name
            if cause == "F821":  # one job, which fails once a step
                assert facts["failures"] == red_seconds[cause] // (STEP_MINUTES * 60)
            assert (facts["fix_sha"] is None) == (cause == "mirror.example")
