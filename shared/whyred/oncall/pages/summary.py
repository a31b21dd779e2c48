"""The hand-over page, which is also the digest."""

from datetime import timedelta

from whyred import wording
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import Aside, Entry, Facts, Heading, Line, Page, Text
from whyred.oncall.pages.figures import figure_rows
from whyred.oncall.pages.history import flake_name
from whyred.oncall.pages.status import branch_section
from whyred.oncall.questions.summary import Summary
from whyred.wording import duration


def summary_page(answer: Summary) -> Page:
    for status in answer.branches:
        yield from branch_section(status)
    yield Heading(f"The last {_period(answer.freshness.asked_at - answer.since)}")
    counts: Line = [f"{answer.began:,} began, {len(answer.ended):,} ended"]
    yield Facts([("Incidents", counts), *figure_rows(answer.figures)])
    if not answer.complete:
        yield Aside(["There were too many runs to read: the figures cover only the newest."])
    # Slack cuts a long message from its end, so what needs doing comes before what is over.
    if answer.silent:
        yield Heading("Scheduled workflows that stopped running")
    for silent in answer.silent:
        last, gap = phrases.ago(answer, silent.last_run_at), duration(round(silent.usual_gap_seconds, -2))
        yield Entry([f"{silent.workflow} last ran {last}; it used to run about every {gap}"])
    if answer.flakes:
        yield Heading("Costliest flakes")
    for flake in answer.flakes:
        yield Entry([f"{duration(flake.minutes_lost * 60)} lost: ", *flake_name(flake)])
    if answer.warnings:
        yield Heading("Recurring warnings")
    for warning in answer.warnings:
        yield Entry([f"In {warning.runs:,} runs: {wording.one_line(warning.message, 200)}"])
    if answer.ended:
        yield Heading("Ended")
    for incident in answer.last_ended:
        outcome = phrases.standing_line(answer.repository, incident.facts.standing)
        yield Entry(
            [Text(incident.id, code=True), f" {wording.one_line(incident.facts.title, 120)}"], [outcome]
        )
    yield from phrases.more(len(answer.ended), len(answer.last_ended), "incident")
    yield phrases.freshness(answer)


def _period(span: timedelta) -> str:
    hours = round(span / timedelta(hours=1))
    if hours < 2:
        return duration(span)
    return f"{hours} hours" if hours <= 48 or hours % 24 else f"{hours // 24} days"
