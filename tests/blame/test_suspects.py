import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.blame.ranking import BYSTANDER, build, diff, failing, first, rank
from tests.support.failures import patch
from whyred.blame.clues import find_clues
from whyred.blame.suspects import rank_suspects
from whyred.blame.workflows import parse_workflow
from whyred.category import Category
from whyred.model.blame import Investigation
from whyred.model.repository import Commit
from whyred.model.result import Cause

MISSING = build("native/codec.cc:3:1: error: 'pack_frame' was not declared in this scope")
REMOVAL = {"native/frames.h": patch("int pack_frame(int input);", "")}
VAGUE = failing("test_x")
CODE = {"src/other.py": patch("c", "d")}
DOCS = {"README.md": patch("a", "b"), "docs/guide.rst": patch("a", "b")}


def test_evidence_that_fits_two_commits_alike_blames_neither_and_is_kept_as_a_hint():
    suspects = rank(MISSING, REMOVAL, REMOVAL)
    assert [(each.blame, len(each.hints)) for each in suspects] == [(None, 1), (None, 1)]


def test_a_further_hint_accuses_neither_of_two_commits_that_explain_the_error():
    more = REMOVAL | {"native/codec.cc": patch("a", "b"), "native/codec.h": patch("a", "b")}
    assert first(MISSING, REMOVAL, more) == ("1", "possibly")


def test_a_merge_is_no_rival_of_the_commit_that_it_brings_in():
    assert first(MISSING, diff(REMOVAL | CODE, is_merge=True), REMOVAL) == ("1", "suspect")


def test_many_weak_touches_do_not_add_up():
    wide = {f"images/{number}/Dockerfile": patch("a", "b") for number in range(200)}
    assert first(failing("tests/test_ledger.py::test_x"), wide, {"src/ledger.py": patch("a", "b")})[0] == "1"


def test_changing_a_manifest_alone_names_nobody():
    cause = Cause(category="dependency", line="[ERROR] Some problems were found in pom.xml")
    assert first(cause, {"pom.xml": patch("<a>b</a>", "<a>c</a>")}, {"ci/x.sh": patch("a", "b")})[1] is None


@pytest.mark.parametrize(
    "harmless",
    [DOCS, {".github/dependabot.yml": patch("a", "b")}, {"src/sums.py": patch("# old", "# new")}],
    ids=["docs", "housekeeping", "comment"],
)
def test_the_only_commit_that_could_matter_is_the_suspect(harmless):
    suspect, last = rank(VAGUE, harmless, CODE)
    assert (suspect.sha, suspect.blame, last.could_matter) == ("1", "suspect", False)
    assert suspect.reasons == ("is the only commit in range that could matter",)


def test_the_only_commit_in_range_is_the_suspect_unless_it_cannot_matter():
    assert rank(VAGUE, CODE)[0].reasons == ("is the only commit in range",)
    assert first(VAGUE, DOCS)[1] is None
    assert first(Cause(category="dependency", line="No matching distribution for left-pad"), CODE)[1] is None


def test_it_is_not_accused_if_something_that_the_error_names_changed_outside():
    assert first(VAGUE, CODE, ranking={"has_outside_rival": True})[1] is None


def test_documents_matter_to_a_job_that_builds_them_and_to_tests_that_read_them():
    assert first(build("error: boom"), DOCS, CODE, job="CI / docs")[1] is None
    assert first(VAGUE, {"tests/fixtures/page.md": patch("a", "b")}, CODE)[1] is None


def test_commits_outside_the_workflows_paths_come_last():
    workflow = parse_workflow(b"on:\n  push:\n    paths: ['src/**', '!src/vendor/**']")
    outside = {"web/a.ts": patch("a", "b"), "src/vendor/x.py": patch("a", "b")}
    other_workflow = {".github/workflows/release.yml": patch("a: 1", "a: 2")}
    assert first(VAGUE, outside, other_workflow, CODE, ranking={"workflow": workflow}) == ("2", "suspect")


def test_nobody_is_accused_while_a_diff_is_unread():
    commits = [Commit(sha="read"), Commit(sha="unread")]
    ranking = rank_suspects(commits, {"read": diff(REMOVAL)}, find_clues(MISSING), bounded=True)
    assert ranking.suspects[0].blame == "possibly"


def test_with_no_known_pass_only_commits_with_evidence_are_listed():
    changes = BYSTANDER, REMOVAL, {"Dockerfile": patch("a", "b")}
    assert [(each.sha, each.blame) for each in rank(MISSING, *changes, ranking={"bounded": False})] == [
        ("1", "possibly")
    ]


def test_a_commit_and_its_revert_are_no_suspects_unless_it_lands_again():
    cause = failing("tests/test_ledger.py::test_total")
    change, revert = ({"src/ledger.py": patch(*lines)} for lines in (("a", "b"), ("b", "a")))
    assert [each.sha for each in rank(cause, revert, change, CODE)] == ["2", "0", "1"]
    assert first(cause, change, revert, change) == ("0", "suspect")


def test_a_comment_cannot_break_a_test_but_can_upset_a_linter():
    change = {"tests/test_ledger.py": patch("# old", "# new")}
    assert first(failing("tests/test_ledger.py::test_total"), change)[1] is None
    assert (
        first(Cause(category="lint", line="tests/test_ledger.py:3:1: E501 Too long"), change)[1] == "suspect"
    )


@pytest.mark.parametrize(
    ("stored", "blame"),
    [('"reasons":["x"],"strong":true', "suspect"), ('"reasons":["x"]', "possibly"), ('"title":"x"', None)],
)
def test_blame_is_derived_for_investigations_stored_without_it(stored, blame):
    found = Investigation.model_validate_json('{"subject":"s","suspects":[{"sha":"abc",' + stored + "}]}")
    assert (found.blame, found.revert_command) == (blame, "git revert abc" if blame == "suspect" else None)


PIECES = [
    *"/\\.:'\"`()@-+ \n\t",
    "::",
    "test_",
    "a_b",
    "x.py",
    "https://",
    "h.com",
    "v1.2",
    "é",
    "@@",
    "def ",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(
    NOISE, NOISE, NOISE, st.sampled_from(["", "Dockerfile", "package.json", ".sh"]), st.sampled_from(Category)
)
def test_any_text_ranks_and_only_a_commit_with_a_reason_is_strong(line, test, changed, kind, category):
    cause = Cause(category=category, line=line, test=test, file=test)
    suspects = rank(
        cause, {test + kind: patch(line, changed)}, {"a.md": ""}, excerpt=[changed], reproduce=line
    )
    assert all(suspect.reasons for suspect in suspects if suspect.strong)
