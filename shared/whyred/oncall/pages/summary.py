from datetime import timedelta

from whyred import wording
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import Aside, Entry, Facts, Heading, Line, Page, Text
from whyred.oncall.pages.history import flake_name
from whyred.oncall.pages.status import branch_section
from whyred.oncall.questions.summary import Summary
from whyred.wording import duration, percent

_MOST_ENDED = 8


def summary_page(answer: Summary) -> Page:
    for status in answer.branches:
        yield from branch_section(status)
    yield Heading(f"The last {_period(answer.freshness.asked_at - answer.since)}")
    yield Facts(
        [
            ("Incidents", [f"{answer.began:,} began, {len(answer.ended):,} ended"]),
            ("Time to green", _time_to_green(answer)),
            ("Green commits", _green_rate(answer)),
        ]
    )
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
    for row in answer.ended[:_MOST_ENDED]:
        outcome = phrases.outcome_line(answer.repository, row, row.began_at)
        yield Entry([Text(row.id, code=True), f" {phrases.cause_text(row.cause, 120)}"], [outcome])
    yield from phrases.more(len(answer.ended), _MOST_ENDED, "incident")
    yield phrases.freshness(answer)


def _period(span: timedelta) -> str:
    hours = round(span / timedelta(hours=1))
    if hours < 2:
        return duration(span)
    return f"{hours} hours" if hours <= 48 or hours % 24 else f"{hours // 24} days"


def _time_to_green(answer: Summary) -> Line:
    usual, longest = answer.figures.median_seconds_to_green, answer.figures.longest_seconds_to_green
    if usual is None or longest is None:
        return []
    if answer.figures.fixed == 1:
        return [duration(usual)]
    return [f"median {duration(usual)}, longest {duration(longest)}, of {answer.figures.fixed:,} fixes"]


def _green_rate(answer: Summary) -> Line:
    figures = answer.figures
    if figures.green_rate is None:
        return ["no commit's runs finished"]
    return [f"{figures.green_commits:,} of {figures.commits:,} ({percent(figures.green_rate)})"]
