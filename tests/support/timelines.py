"""Plain results for testing decisions, written as one character a commit.

`.` passes, a space has no result, `-` passes without the Test step, `?` fails with no cause, `!` is an
infrastructure failure, a small letter is a failed test, and a capital is a build error in an earlier step.
"""

from datetime import UTC, datetime, timedelta
from itertools import groupby

from whyred.category import Category
from whyred.config.schema import Thresholds
from whyred.incidents.episodes import derive_episodes
from whyred.incidents.family_state import derive_family
from whyred.incidents.grouping import derive_incidents
from whyred.model.family import FamilyState
from whyred.model.incident import CauseState
from whyred.model.repository import Branch
from whyred.model.result import Cause, Outcome, PlacedResult, Step

START = datetime(2026, 3, 2, tzinfo=UTC)
BRANCH = Branch(name="main", head="head", head_seq=1000, last_seq=1000)
WEEK = timedelta(days=7)


def at(seq):
    return START + timedelta(hours=seq)


def cause(letter):
    if letter == "?":
        return Cause()
    category = Category.INFRA if letter == "!" else Category.TEST if letter.islower() else Category.BUILD
    test = f"test_{letter}" if category is Category.TEST else None
    return Cause(category=category, signature=letter, line=f"error {letter}", test=test)


def result(seq, letters, name="test", **fields):
    failed_step = None if letters in ".-" else "Build" if letters.isupper() else "Test"
    build = Step("Build", Outcome.FAILED if failed_step == "Build" else Outcome.PASSED, 60)
    outcome = {None: Outcome.PASSED, "Build": Outcome.SKIPPED, "Test": Outcome.FAILED}[failed_step]
    defaults = {
        "job_id": seq,
        "run_id": seq,
        "run_number": seq,
        "workflow_id": 1,
        "workflow": "CI",
        "sha": f"c{seq}",
        "outcome": Outcome.FAILED if failed_step else Outcome.PASSED,
        "run_created_at": at(seq),
        "finished_at": at(seq) + timedelta(minutes=10),
        "steps": (build,) if letters == "-" else (build, Step("Test", outcome, 60)),
        "failed_step": failed_step,
        "causes": tuple(map(cause, letters)) if failed_step else (),
    }
    return PlacedResult(seq=seq, name=name, **defaults | fields)


def results(text, name="test", **fields):
    return [result(seq, letter, name, **fields) for seq, letter in enumerate(text) if letter != " "]


def derive(window, before=None, key="family", branch=BRANCH):
    return derive_family(key, window, before or FamilyState(), branch, stale=WEEK)


def spans(*rows, **fields):
    """One row a family."""
    families = (derive(results(row, f"job{n}", **fields), key=f"f{n}") for n, row in enumerate(rows))
    return [span for family in families for span in family.spans]


def incidents(every, now=None, wide_breaks=(), **options):
    now = now or max(span.last.at for span in every) + timedelta(hours=5)
    by_key = groupby(sorted(every, key=lambda span: span.key), lambda span: span.key)
    causes = [
        CauseState(
            key=key,
            episodes=derive_episodes(list(own), Thresholds(), now, wide_breaks=wide_breaks, **options),
        )
        for key, own in by_key
    ]
    return derive_incidents("acme/widgets", "main", causes, Thresholds(), wide_breaks, now)
