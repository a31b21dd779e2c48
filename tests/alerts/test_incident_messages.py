import json
import re

import pytest

from tests.support.history import START
from tests.support.notify import ROUNDING, affected, blaming, fixed, incident, point, read, sha, view
from whyred.adapters.slack import replies
from whyred.adapters.slack.incident_message import incident_message
from whyred.adapters.slack.storm_message import storm_line, storm_message
from whyred.model.blame import BisectionReport, Investigation, Suspect
from whyred.model.handling import Handling, Note
from whyred.model.incident import Ending
from whyred.model.result import Cause, JobRef
from whyred.model.run import RepeatedWarning, Run, RunSummary
from whyred.ports.channel import Topic
from whyred_cli.standins.slack_blocks import MAX_TOTAL_CHARACTERS, block_faults, total_characters

PEOPLE = {"Dev-1": "U111", "acme/core": "S222"}
RUN = Run(id=7, number=5, workflow_id=11, workflow="CI", event="push", sha=sha(5), created_at=START)


def shown(subject=None, **fields):
    return read(incident_message(view(subject, **fields)))


def raw(subject=None, **fields):
    message = incident_message(view(subject, **fields))
    return json.dumps([message.text, message.blocks])


def test_an_open_incident_answers_on_calls_questions_in_order():
    found = blaming(untested=(sha(3), sha(4)), changes=("`numpy` 2.3 → 2.4",), owners=("@acme/core",))
    excerpt = (">   assert total() == 10.0", "E   AssertionError: 9.99 != 10.0")
    subject = incident(investigation=found, excerpt=excerpt, reproduce="pytest tests/test_ledger.py")
    assert shown(subject, buttons=True).splitlines() == [
        "🔴 main: test_rounding fails",
        "tests/test_ledger.py::test_rounding",
        "  AssertionError: 9.99 != 10.0",
        "Failing in 3 jobs: CI / test (3.12), CI / test (3.13) and CI / native",
        "Red since today at 11:30 (30 min ago) · first seen on 05abcde · last good 02abcde",
        "Suspect 04abcde Tidy up (#12) by dev-1",
        "▎ It removes round_half from src/ledger.py.",
        "To revert git revert 04abcde00000",
        "3 commits in range; untested: 03abcde and 04abcde.",
        "Changed since the last pass: numpy 2.3 → 2.4",
        "  >   assert total() == 10.0",
        "  E   AssertionError: 9.99 != 10.0",
        "Reproduce pytest tests/test_ledger.py",
        "Log · Owned by acme/core · acme/widgets · test · incident a1",
        "[Take it] [Snooze] [Close] [Confirm the suspect] [No commit did it] [It is flaky]",
    ]


def test_links_and_buttons_name_the_incident():
    text = raw(buttons=True, can_rerun=True, dashboard_url="https://ci.example.com")
    assert "<https://github.com/acme/widgets/actions/runs/7/job/71|Log>" in text
    assert "<https://ci.example.com/r/acme/widgets/incidents/a1|Dashboard>" in text
    buttons = re.findall(r'"action_id": "(\w+)", "value": "acme/widgets a1"', text)
    assert buttons == ["take", "snooze", "rerun", "close", "flaky"]


def test_shards_are_listed_as_they_are_counted_and_the_log_names_one():
    jobs = ("CI / test (3.12) 1/2", "CI / test (3.12) 2/2")
    text = shown(
        incident(jobs=jobs, affected=affected("failing"), sample=JobRef(job=jobs[1], job_id=1, run_id=1))
    )
    assert "Failing in 1 job: CI / test (3.12)\n" in text
    assert "Log of CI / test (3.12) 2/2" in text


def test_an_unknown_cause_says_so_with_the_job_and_step():
    assert shown(incident(cause=Cause())).splitlines()[:2] == [
        "🔴 main: CI / test (3.12) fails",
        "No cause is visible. The step that failed is Test.",
    ]


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        ({"last_good": point(5)}, "No code changed"),
        ({}, "No commit stands out."),
        ({"cause": Cause(category="infra", line="no route to host")}, "No commit is blamed"),
        ({"last_good": None}, "No earlier pass is known"),
        ({"investigation": Investigation(subject="", complete=False)}, "could not all be read"),
    ],
)
def test_it_says_why_nobody_is_accused(fields, sentence):
    text = shown(incident(**{"investigation": Investigation(subject="")} | fields))
    assert sentence in text
    assert "Suspect" not in text


def test_mapped_people_are_mentioned_only_on_strong_evidence_and_while_it_is_open():
    owners = ("@acme/core", "@stranger")
    strong = raw(incident(investigation=blaming(owners=owners)), people=PEOPLE)
    assert set(re.findall(r"<[@!][US]\w+>|<!subteam\^\w+>", strong)) == {"<@U111>"}
    for quiet in (
        raw(incident(investigation=blaming(strong=False, owners=owners)), people=PEOPLE),
        raw(fixed(investigation=blaming(owners=owners)), people=PEOPLE),
        raw(incident(investigation=blaming(owners=owners))),
    ):
        assert not re.search("U111|S222", quiet)
        assert "dev-1" in quiet


def mentioned(subject, **fields):
    return set(re.findall(r"[US]\d{3}", raw(subject, people=PEOPLE, on_call="S999", **fields)))


def test_the_word_for_a_suspect_and_who_is_mentioned_follow_the_evidence():
    culprit = Suspect(sha=sha(4), author="dev-1", proven=True)
    for found, word, people in (
        (blaming(suspects=(culprit,)), "Culprit 04abcde", {"U111"}),
        (blaming(), "Suspect 04abcde", {"U111"}),
        (blaming(strong=False, owners=("@acme/core",)), "Possibly 04abcde", set()),
        (blaming(suspects=(), owners=("@acme/core",)), "3 commits in range", {"S222"}),
        (blaming(suspects=(), owners=("@stranger",)), "3 commits in range", {"S999"}),
    ):
        text = shown(incident(investigation=found))
        assert (word in text, "git revert" in text) == (True, people == {"U111"})
        assert mentioned(incident(investigation=found)) == people
    assert mentioned(incident(investigation=Investigation(subject="", pending=True))) == set()


def test_the_only_commit_in_range_is_not_called_unrelated():
    text = shown(
        incident(investigation=Investigation(subject="", commits=1, suspects=(Suspect(sha=sha(5)),)))
    )
    assert "No commit stands out" not in text
    assert text.lower().count("only commit") == 1


def test_it_says_what_confirmed_a_lone_failure():
    assert "Why it counts: it failed once, and no later result is on its way." in shown(
        incident(confirmed_by="time")
    )


def test_a_revert_is_called_a_revert():
    assert "Fixed by a revert in 07abcde" in read(
        replies.ending_reply(view(fixed(reverted=True)), alone=False)
    )


@pytest.mark.parametrize(
    ("kind", "named"), [("merge_queue", "merge queue"), ("runner", "gpu-7"), ("wait", "gpu-7")]
)
def test_an_incident_that_is_no_break_names_its_subject_and_no_commit(kind, named):
    subject = incident(
        kind=kind,
        subject="gpu-7",
        affected=(),
        last_good=None,
        cause=Cause(category="infra", line="disk full"),
    )
    seen = view(subject, on_call="S999")
    assert named in incident_message(seen).text
    assert mentioned(subject) == {"S999"}
    for message in (
        incident_message(seen),
        replies.relapse_reply(seen),
        storm_message([storm_line(seen)], kept_up=True),
    ):
        assert not re.search("abcde|commit", read(message))


def test_casualties_and_repeated_warnings_take_a_line_each():
    warnings = (RepeatedWarning(message="once", count=1), RepeatedWarning(message="Node 16 is old", count=20))
    summary = RunSummary(run=RUN, attempt=1, cancelled=("a",) * 6, skipped=("b",), warnings=warnings)
    lines = shown(summary=summary).splitlines()
    assert "Also in that run: 6 jobs cancelled and 1 job skipped." in lines
    assert "Warned 20 times: Node 16 is old" in lines


@pytest.mark.parametrize("ending", list(Ending))
def test_only_a_fix_looks_like_one(ending):
    text = shown(fixed(ending=ending), buttons=True)
    assert text.startswith("✅") == ("Fixed in" in text) == (ending == Ending.FIXED)
    assert "[Take it]" not in text


def test_an_excerpt_that_only_repeats_the_error_is_left_out():
    excerpt = ("===== FAILURES =====", ROUNDING.line, "", "Process completed with exit code 1.")
    assert shown(incident(excerpt=excerpt)) == shown()


def test_no_commit_gets_the_credit_for_the_end_of_an_outage():
    assert "Passing again after 1 h." in shown(fixed(cause=Cause(category="infra", line="no route to host")))


def test_a_long_excerpt_is_cut_around_the_error():
    excerpt = [f"line {number}" for number in range(40)]
    excerpt[20] = "E  " + ROUNDING.message
    assert re.findall(r"line (\d+)", shown(incident(excerpt=excerpt))) == [
        *map(str, [*range(14, 20), *range(21, 24)])
    ]


@pytest.mark.parametrize("filler", ["", "&<>" * 2000, "😀" * 5000], ids=["short", "entities", "emoji"])
def test_hostile_text_in_every_field_is_inert_and_within_slacks_limits(filler):
    evil = "``` <!channel> <@U666> <https://evil.example|x> \x1b[2J\x07" + filler
    job = JobRef(job=evil, job_id=1, run_id=1)
    suspect = Suspect(sha=sha(4), title=evil, author=evil, reasons=(evil,) * 3, strong=True)
    subject = incident(
        **dict.fromkeys(("branch", "step", "reproduce"), evil),
        **dict.fromkeys(("jobs", "tests", "excerpt"), tuple(f"{evil}{n}" for n in range(12))),
        cause=Cause(category="test", line=evil, message=evil, test=evil),
        affected=[entry.model_copy(update={"family": evil}) for entry in affected("untested", "failing")],
        sample=job,
        investigation=blaming(suspects=(suspect,) * 5, changes=(evil,) * 5, owners=(evil,) * 5),
    )
    note = Note(by=evil, at=START, text=evil)
    summary = RunSummary(run=RUN, attempt=1, warnings=(RepeatedWarning(message=evil, count=2),))
    seen = view(subject, handling=Handling(taken_by=evil, notes=(note,)), summary=summary, buttons=True)
    for message in (
        incident_message(seen),
        *(replies.reply(topic, seen, ["S111"], alone=True) for topic in Topic),
        storm_message([storm_line(seen)] * 100, kept_up=True),
    ):
        blocks = list(message.blocks)
        assert list(block_faults(blocks)) == []
        assert total_characters(blocks) <= MAX_TOTAL_CHARACTERS
        parsed = json.dumps([message.text, [block for block in blocks if block["type"] != "header"]])
        assert not re.search(r"<!channel|<@U666|<https://evil|\\u001b|\\u0007", parsed)
        assert all(block.get("text", {}).get("text", "").count("```") % 2 == 0 for block in blocks[1:])


def test_a_missing_log_is_not_taken_for_a_log_that_shows_nothing():
    text = shown(incident(cause=Cause(lacks_log=True), investigation=Investigation(subject="")))
    assert "The log could not be downloaded. The step that failed is Test." in text
    assert "Without the log, no commit can be linked to the failure." in text


def test_a_bisection_that_could_not_begin_counts_no_commits():
    report = BisectionReport(state="running", commits=1, remaining=(sha(5),), is_prepared=False)
    assert "Not bisecting yet" in shown(incident(investigation=blaming(bisection=report)))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "Passing again after 1 h."),
        ({"investigation": blaming()}, "Fixed in 07abcde"),
        ({"confirmed_by": "kind"}, "Fixed in 07abcde"),
        ({"failures": 2}, "Fixed in 07abcde"),
    ],
)
def test_no_commit_gets_the_credit_for_one_unexplained_failure(fields, words):
    lone = {"failures": 1, "confirmed_by": "time", "investigation": Investigation(subject="")}
    assert words in shown(fixed(**lone | fields))
    assert view(fixed(**lone | fields)).facts.fix_sha == sha(7)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"kind": "merge_queue"}, "Resolved on main: The merge queue was blocked"),
        ({"kind": "merge_queue", "failures": 4}, "4 entries failed in a row"),
        ({"kind": "runner"}, "Resolved on main: Runner gpu-7 was failing every job"),
        ({"kind": "wait"}, "It held up CI / test"),
        ({"kind": "runner", "ending": "withdrawn"}, "the runner was not at fault"),
        ({"ending": "withdrawn"}, "the branch was not at fault"),
    ],
)
def test_trouble_with_the_queue_or_a_runner_ends_in_its_own_words(fields, words):
    assert words in shown(fixed(subject="gpu-7", cause=Cause(category="infra", line="disk full"), **fields))
