import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.notify import affected, incident
from whyred import markdown, wording
from whyred.adapters.slack import markup
from whyred.model.result import Cause
from whyred.oncall.facts import progress_sentence
from whyred_cli.standins.slack_blocks import MAX_TOTAL_CHARACTERS, block_faults, total_characters

PIECES = [
    *"`*_~<>&|\\[]()#@!$-+=:. \n\ta1😀",
    "```",
    "<!--",
    "<b>",
    "@team",
    "#12",
    "https://x.io",
    "1. ",
    "---",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def tags(text):
    return set(re.findall(r"<([a-z!][\w-]*)", GITHUB.render(text)))


@given(HOSTILE)
def test_markdown_text_formats_and_references_nothing(text):
    inert = markdown.text(text)
    assert tags(inert) <= {"p"}
    assert not re.search(r"[@#]\w|://", GITHUB.render(inert))
    assert "<!--" not in inert


@given(HOSTILE)
def test_nothing_escapes_from_markdown_code(text):
    assert tags(f"a {markdown.code(text)} b") <= {"p", "code"}
    assert tags(f"a {markdown.prose(text)} b") <= {"p", "code"}
    assert tags(markdown.code_block(text)) == {"pre", "code"}
    assert "<!--" not in markdown.code(text) + markdown.code_block(text)


@given(HOSTILE)
def test_a_table_cell_stays_one_cell(text):
    table = markdown.table(["a", "b", "c"], [[markdown.code(text), markdown.text(text), "end"]])
    assert tags(table) <= {"table", "thead", "tbody", "tr", "th", "td", "code"}
    assert "<td>end</td>" in GITHUB.render(table)


def test_clamped_markdown_closes_its_code_block():
    clamped = markdown.clamp(markdown.code_block("```\n" + "@team\n" * 500), 200)
    assert len(clamped) <= 200
    assert GITHUB.render(clamped).endswith("</code></pre>\n<p><em>The rest does not fit.</em></p>\n")


def test_test_names_can_be_searched_for_in_both_kinds_of_text():
    assert markdown.text("test_half_up") == markup.escape("test_half_up") == "test_half_up"


@given(HOSTILE)
def test_slack_text_holds_no_control_sequence_and_leaves_no_code_open(text):
    for render in (markup.escape, markup.code, markup.code_block, markup.prose):
        assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", render(text))
    assert not re.search(r"`|(?:^|\s)[*_~]", markup.escape(text))
    assert markup.code_block(text).count("```") in (0, 2)


@given(HOSTILE, st.integers(8, 90))
def test_clamped_slack_text_leaves_nothing_half_written(text, limit):
    whole = f"{markup.link('https://x.io/a', text)} {markup.code(text)} {markup.code_block(text)}"
    clamped = markup.clamp(whole, limit)
    assert len(clamped) <= limit
    assert clamped.count("<") == clamped.count(">")
    assert clamped.count("```") % 2 == 0
    assert not re.search(r"&(?!amp;|lt;|gt;)", clamped)


def test_an_address_cannot_break_out_of_its_link():
    assert markup.link("https://x.io/a|b><!here>", "log") == "<https://x.io/a%7Cb%3E%3C!here%3E|log>"
    assert markdown.link("https://x.io/a) @team", "log") == "[log](https://x.io/a%29%20@team)"
    assert markup.link("javascript:x", "log") == markdown.link("javascript:x", "log") == "log"


def test_any_number_of_blocks_is_made_to_fit():
    blocks = list(markup.message("x", [markup.section("y" * 9000)] * 80).blocks)
    assert list(block_faults(blocks)) == []
    assert total_characters(blocks) <= MAX_TOTAL_CHARACTERS
    assert "does not fit" in blocks[-1]["elements"][0]["text"]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(-5, "0 s"), (59, "59 s"), (60, "1 min"), (3600, "1 h"), (4200, "1 h 10 min"), (122_400, "1 d 10 h")],
)
def test_durations(seconds, words):
    assert wording.duration(seconds) == wording.duration(timedelta(seconds=seconds)) == words


@pytest.mark.parametrize(
    ("states", "sentence"),
    [
        (["failing"], "Failing in 1 job"),
        (["fixed"] * 11 + ["waiting"] * 3, "Fixed in 11 of 14 jobs, 3 have not run yet"),
        (["fixed", "failing"], "Fixed in 1 of 2 jobs, 1 still fails"),
        (["failing", "hidden"], "Failing in 1 of 2 jobs, 1 now fails for another reason"),
        (["hidden"], "Not known to be fixed: another failure now comes first"),
        (["untested"], "Green without testing: the step that failed no longer runs"),
    ],
)
def test_progress_sentences(states, sentence):
    assert progress_sentence(incident(affected=affected(*states))) == sentence


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({}, "test_rounding fails: AssertionError: 9.99 != 10.0"),
        ({"test_count": 2000}, "test_rounding and 1,999 more tests fail: AssertionError: 9.99 != 10.0"),
        ({"cause": Cause(line="D:\\a\\w\\w\\src\\a.cc(3): error C2065")}, "src\\a.cc(3): error C2065"),
        ({"cause": Cause(line="/home/ci/work/w/w/a.cc:3: error: x")}, "a.cc:3: error: x"),
        ({"cause": Cause()}, 'CI / test (3.12) fails: no cause is visible in the step "Test"'),
    ],
)
def test_titles(fields, title):
    assert wording.incident_title(incident(**fields)) == title
