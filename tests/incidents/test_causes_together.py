from datetime import timedelta

import pytest

from tests.support.timelines import at, derive, incidents, result, results, spans
from whyred.category import Category
from whyred.config.schema import Thresholds
from whyred.incidents.corrections import Corrections, Reopening, spans_to_reopen
from whyred.incidents.episodes import derive_episodes
from whyred.incidents.grouping import derive_incidents, match_known
from whyred.incidents.subjects import subjects_of
from whyred.model.family import FamilyState
from whyred.model.handling import Handling, MergedIn, SplitOff
from whyred.model.incident import CauseState
from whyred.model.result import Cause


@pytest.mark.parametrize(
    "line",
    [
        'a.py:1: error: Module "shop.money" has no attribute "formatPrice"  [attr-defined]',
        "ImportError: cannot import name 'formatPrice' from 'shop.money' (/w/shop/money.py)",
        "NameError: name 'formatPrice' is not defined",
        "a.py:3:1: F821 Undefined name `formatPrice`",
        "TypeError: formatPrice() missing 1 required positional argument: 'currency'",
        "a.ts(1,10): error TS2305: Module '\"./money\"' has no exported member 'formatPrice'.",
        "a.ts(4,9): error TS2339: Property 'formatPrice' does not exist on type 'Cart'.",
        "TypeError: (0 , _money.formatPrice) is not a function",
        "SyntaxError: The requested module './money.js' does not provide an export named 'formatPrice'",
        "cart.go:9:2: undefined: money.formatPrice",
        "error[E0425]: cannot find function `formatPrice` in this scope",
        "error[E0432]: unresolved import `crate::money::formatPrice`",
        "cart.c:4:9: error: ‘formatPrice’ was not declared in this scope",
        "cart.c:4:9: error: use of undeclared identifier 'formatPrice'",
        "NoMethodError: undefined method `formatPrice' for an instance of Cart",
        "e: Cart.kt:3:5 Unresolved reference: formatPrice",
    ],
)
def test_the_missing_name_is_found_whatever_tool_says_it(line):
    assert subjects_of(Cause(category=Category.BUILD, line=line)) == {"formatPrice"}


@pytest.mark.parametrize(
    "line",
    [
        "AssertionError: assert 'open' == 'closed'",
        "TypeError: undefined is not a function",
        "TypeError: Cannot read properties of undefined (reading 'total')",
        "AttributeError: 'NoneType' object has no attribute 'get'",
    ],
)
def test_values_and_everyday_names_link_nothing(line):
    assert not subjects_of(Cause(category=Category.TEST, line=line))


def failing(job, row, category, line, file=None):
    own = Cause(category=category, signature=job, line=line, file=file)
    window = [
        each.model_copy(update={"causes": (own,)}) if each.causes else each for each in results(row, job)
    ]
    return derive(window, key=job).spans


@pytest.mark.parametrize(
    ("row", "name", "count"),
    [(".aaa", "total", 1), (". aa", "total", 1), ("..aa", "total", 2), (".aaa", "tax", 2)],
)
def test_two_tools_that_miss_one_name_from_one_commit_are_one_incident(row, name, count):
    checker = failing("types", ".aaa", Category.LINT, 'error: Module "cart" has no attribute "total"')
    test = failing("test", row, Category.TEST, f"ImportError: cannot import name '{name}' from 'cart'")
    found = incidents([*checker, *test])
    assert (len(found), found[0].first_bad.seq) == (count, 1)


@pytest.mark.parametrize(("file", "count"), [("src/cart.ts", 1), ("src/tax.ts", 2)])
def test_a_compiler_and_a_linter_that_reject_one_file_are_one_incident(file, count):
    compiler = failing("build", ".a", Category.BUILD, "error TS1005: ';' expected.", "src/cart.ts")
    assert len(incidents([*compiler, *failing("lint", ".a", Category.LINT, "Parsing error", file)])) == count


def test_two_tools_that_begin_to_fail_in_one_log_are_one_incident():
    both = derive([*results("."), result(1, "aB"), result(2, "aB")]).spans
    assert [each.keys for each in incidents(both)] == [("B", "a")]


def corrected(every, known, **said):
    """Return the id and causes of each incident. `said` holds the first known incident's one correction."""
    corrections = Corrections(known, {known[0].id: Handling(corrections=tuple(said.values()))})
    causes = [
        CauseState(key=key, episodes=derive_episodes([s for s in every if s.key == key], Thresholds(), at(9)))
        for key in sorted({span.key for span in every})
    ]
    derived = derive_incidents(
        "a/b", "main", causes, Thresholds(), (), at(9), regroupings=corrections.regroupings()
    )
    matches = match_known(derived, corrections.identities())
    return {new.keys: old and old.id for new, old in zip(derived, matches, strict=True)}


def test_a_merge_keeps_the_chosen_id_and_undoing_it_gives_the_other_back():
    every = spans(".aaa", "..bb")
    older, newer = incidents(every)
    merge = MergedIn(kind="merge", by="ada", at=at(5), incident_id=older.id, keys=older.keys)
    assert corrected(every, [newer, older], merge=merge) == {("a", "b"): newer.id}
    both = newer.model_copy(update={"keys": ("a", "b")})
    undone = merge.model_copy(update={"undone_at": at(6)})
    assert corrected(every, [both, older], merge=undone) == {("a",): older.id, ("b",): newer.id}


@pytest.mark.parametrize(("split", "kept"), [("a", "b"), ("b", "a")])
def test_after_a_split_the_other_causes_keep_the_id(split, kept):
    every = derive([*results("."), result(1, "ab"), result(2, "ab")]).spans
    [both] = incidents(every)
    said = SplitOff(kind="split", by="ada", at=at(5), keys=(split,))
    assert corrected(every, [both], split=said) == {(split,): None, (kept,): both.id}


@pytest.mark.parametrize(("row", "fixed"), [(".aa..", None), (".aa...", 5)])
def test_a_reopened_incident_is_ended_only_by_a_later_pass(row, fixed):
    [span] = derive(results(".aa..")).spans
    reopened = spans_to_reopen([span], Reopening(span.first, at(4) + timedelta(minutes=30)))
    [incident] = incidents(derive(results(row), FamilyState(spans=tuple(reopened))).spans)
    assert (incident.fixed and incident.fixed.seq, incident.ending) == (fixed, fixed and "fixed")


def test_a_reopening_outlasts_the_window_and_can_be_undone():
    [span] = derive(results(".aa.")).spans
    window = results("      ...")
    [reopened] = derive(
        window, FamilyState(spans=tuple(spans_to_reopen([span], Reopening(span.first, at(9)))))
    ).spans
    assert reopened.is_open
    undone = spans_to_reopen([reopened], Reopening(span.first, None))
    assert not derive(window, FamilyState(spans=tuple(undone))).spans[0].is_open
