import pytest

from tests.support.flaky import cause_for, sighting
from tests.support.history import START
from whyred.category import Category
from whyred.diagnosis.result import Failure
from whyred.flakes.changes import Change
from whyred.flakes.changes import tested_path as path_under_test
from whyred.flakes.values import Outlier, find_outlier, values_of
from whyred.model.result import Cause
from whyred.model.run import Verdict
from whyred.verdicts.change_under_test import Doubts, reconsider
from whyred.verdicts.run_summary import Judgement

QUEUE = cause_for().model_copy(update={"file": "tests/test_queue.py"})
NEW, FLAKY = Judgement(Verdict.NEW, "unseen"), Judgement(Verdict.FLAKY, "it comes and goes")


def touching(*paths):
    return Change(paths=paths, is_complete=True, commits=1)


@pytest.mark.parametrize(
    ("cause", "change", "is_cleared"),
    [
        (QUEUE, touching("README.md", "docs/guide.rst"), True),
        (QUEUE, touching("README.md", "src/banner.py"), False),
        (QUEUE, touching("docs/conf.py"), False),
        (QUEUE, touching("tests/fixtures/page.md"), False),
        (QUEUE, Change(paths=("README.md",)), False),
        (QUEUE, None, False),
        (cause_for("tests/test_docs.py::test_examples"), touching("guide.md"), False),
        (cause_for(error="no heading in guide.md"), touching("site/guide.md"), False),
        (Cause(category=Category.LINT, signature="s", line="line too long"), touching("guide.md"), False),
    ],
)
def test_documentation_is_not_blamed_for_a_test_that_does_not_read_it(cause, change, is_cleared):
    judged = reconsider(cause, NEW, Doubts(), change)
    assert (judged.verdict, judged.not_own) == (
        (Verdict.UNKNOWN, True) if is_cleared else (Verdict.NEW, False)
    )


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (touching("src/queue.py"), Verdict.NEW),
        (touching("src/backoff.py"), Verdict.UNKNOWN),
        (None, Verdict.UNKNOWN),
        (touching("web/app.ts", "docs/queue.md"), Verdict.FLAKY),
    ],
)
def test_an_unusual_value_is_excused_only_if_the_change_cannot_have_caused_it(change, verdict):
    assert reconsider(QUEUE, FLAKY, Doubts(outlier=Outlier(5081, 181, 195)), change).verdict is verdict
    assert reconsider(QUEUE, FLAKY, Doubts(), change) == FLAKY


@pytest.mark.parametrize(
    ("path", "verdict"), [("src/banner.py", Verdict.UNKNOWN), ("src/queue.py", Verdict.NEW)]
)
def test_one_earlier_pass_on_a_rerun_casts_doubt_but_excuses_nothing(path, verdict):
    judged = reconsider(QUEUE, NEW, Doubts(earlier=[sighting(QUEUE, START)]), touching(path))
    assert (judged.verdict, judged.not_own) == (verdict, False)


@pytest.mark.parametrize(
    ("test", "file", "path", "is_tested"),
    [
        ("retry › waits", "test/retry.test.ts", "web/src/retry.ts", True),
        ("TestTags", "api_test.go", "svc/api/sort.go", True),
        ("com.acme.TaxRateTest.rounds", None, "src/main/java/com/acme/TaxRate.java", True),
        ("tests::ranks", "src/lib.rs", "engine/src/lib.rs", True),
        ("Order totals", "spec/order_spec.rb", "app/models/order.rb", True),
        ("tests::ranks", "src/lib.rs", "web/lib/index.ts", False),
        ("tests/test_queue.py::test_drain", "tests/test_queue.py", "tests/test_cart.py", False),
    ],
)
def test_a_test_is_linked_to_the_code_that_it_is_named_after(test, file, path, is_tested):
    assert bool(path_under_test(touching(path), Cause(test=test, file=file))) == is_tested


def values(template, number):
    lines = tuple(template.format(number).split("\n"))
    return values_of(Failure(Category.TEST, lines[0], 1, "s", excerpt_lines=lines))


@pytest.mark.parametrize(
    ("template", "known", "value", "is_far"),
    [
        (
            "expect(received).toBeLessThan(expected)\n\nExpected: < 165\nReceived:   {}",
            (181, 195),
            5081,
            True,
        ),
        ("assertion failed\n  left: {}\n right: 0", (40, 42), -900, True),
        ("assert {} < 0.5", (0.61, 0.7), 9.3, True),
        ("took {}ms", (181, 195), 1500, True),
        ("took {}ms", (181, 195), 420, False),
        ("took {}ms", (181,), 5081, False),
        ("took {}ms", (20, 3000), 9500, False),
        ("{} items left", (1, 1, 2), 9, False),
        ("cannot reach localhost:{}", (1025, 1026), 60000, False),
        ("no answer\nRan for {} seconds", (10, 11), 900, False),
    ],
)
def test_only_a_value_far_from_all_known_ones_is_unusual(template, known, value, is_far):
    found = find_outlier(values(template, value), [values(template, each) for each in known])
    assert found == (Outlier(value, min(known), max(known)) if is_far else None)
