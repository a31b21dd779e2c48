"""Pages of figures: trends and the scorecard."""

from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import (
    Aside,
    Command,
    Entry,
    Facts,
    Heading,
    Line,
    Listing,
    Page,
    Text,
    Title,
    Tone,
)
from whyred.oncall.questions.scorecard import KnownBy, Scorecard, SettledBlame, Share
from whyred.oncall.questions.trends import Figures, QueueFigures, Trends
from whyred.wording import duration, listed, percent, plural

_FEW_CASES = 10
_KNOWN_BY: dict[KnownBy, str] = {
    "person": "named by a person",
    "bisection": "proven by bisection",
    "revert": "reverted",
}


def trends_page(answer: Trends) -> Page:
    yield Title([f"{answer.branch} over {plural(len(answer.days), 'day')}"], Tone.STRONG)
    yield Facts([*figure_rows(answer.overall), ("Merge queue", _queue_line(answer.queue))])
    if days := [day for day in reversed(answer.days) if day.has_data]:
        yield Listing(
            ["Day (UTC)", "Green", "Fixed", "Failures"],
            [
                [
                    [str(day.day)],
                    [f"{day.green_commits:,} of {plural(day.commits, 'commit')}"],
                    [Text(f"{day.fixed:,}", unit="fixed incident")],
                    phrases.joined(
                        [
                            *([f"{count:,} {category}"] for category, count in sorted(day.causes.items())),
                            [f"{day.queue.ejected:,} ejected"] if day.queue.ejected else [],
                        ],
                        ", ",
                    ),
                ]
                for day in days
            ],
        )
    if not answer.complete:
        yield Aside(["There were too many runs to read, so the oldest days are undercounted."])
    yield phrases.freshness(answer)


def _queue_line(queue: QueueFigures) -> Line:
    wait = queue.median_seconds_to_merge
    to_merge = "" if wait is None else f"; median time to merge {duration(wait)}"
    return (
        [f"{queue.merged:,} merged, {queue.ejected:,} ejected{to_merge}"]
        if queue.merged or queue.ejected
        else []
    )


def figure_rows(figures: Figures) -> list[tuple[str, Line]]:
    greens = Share(count=figures.green_commits, cases=figures.commits)
    usual, longest = figures.median_seconds_to_green, figures.longest_seconds_to_green
    return [
        ("Time to green", _median_and_longest(usual, longest, figures.fixed, "fixes")),
        ("Green commits", [_fraction(greens) if greens.cases else "no commit's runs finished"]),
    ]


def scorecard_page(card: Scorecard) -> Page:
    yield Title([f"Scorecard: {plural(card.incidents, 'incident')} since {card.since:%Y-%m-%d}"], Tone.STRONG)
    yield Heading("Was the blame right?")
    ways = [f"{count:,} {_KNOWN_BY[way]}" for way, count in card.known_by.items()]
    yield Facts(
        [
            (
                "Culprit known",
                [listed(ways) or "for none: no commit was reverted, proven or named by a person"],
            ),
            ("Named by whyred", _rate(card.right, "known culprit")),
            ('"Suspect" was right', _rate(card.suspect_right, "time")),
            ('"Possibly" was right', _rate(card.possibly_right, "time")),
            ("Corrected by people", _rate(card.corrected, "incident")),
        ]
    )
    yield from (_miss(card, miss) for miss in card.misses)
    yield Heading("How quickly?")
    waits = _median_and_longest(
        card.median_seconds_to_alert, card.longest_seconds_to_alert, card.alerts, "incidents"
    )
    yield Facts(
        [
            (
                "Time to alert",
                [*waits, ", of 1 incident" if card.alerts == 1 else ""] if waits else ["no cases"],
            )
        ]
    )
    yield Heading("How often did it not know?")
    yield Facts(
        [
            ("No cause found", _rate(card.unknown_causes, "incident")),
            (
                "No commit named",
                _rate(card.no_suspect, "incident with commits in range", "incidents with commits in range"),
            ),
            ("No verdict", _rate(card.unknown_verdicts, "failure")),
        ]
    )
    if card.right.cases < _FEW_CASES:
        yield Aside(
            [f"A share of fewer than {_FEW_CASES} cases says little. Confirming a suspect adds a case."]
        )
    if not card.complete:
        yield Aside(["There was too much to read: the figures cover only the newest."])
    yield phrases.freshness(card)


def _miss(card: Scorecard, miss: SettledBlame) -> Entry:
    truth: Line = ["no commit was to blame"]
    if miss.culprit_sha:
        truth = [phrases.commit_link(card.repository, miss.culprit_sha), f" was {_KNOWN_BY[miss.known_by]}"]
    guess = phrases.commit_link(card.repository, str(miss.guess_sha))
    return Entry(["It named ", guess, ", but ", *truth, ": ", Command(f"incident {miss.incident_id}")])


def _rate(share: Share, noun: str, many: str | None = None) -> Line:
    if share.rate is None:
        return [Text("no cases", Tone.FAINT)]
    return [Text(percent(share.rate), Tone.STRONG), f", {share.count:,} of {plural(share.cases, noun, many)}"]


def _fraction(share: Share) -> str:
    return f"{share.count:,} of {share.cases:,} ({percent(share.rate or 0)})"


def _median_and_longest(usual: int | None, longest: int | None, count: int, many: str) -> Line:
    if usual is None or longest is None:
        return []
    return [
        duration(usual)
        if count == 1
        else f"median {duration(usual)}, longest {duration(longest)}, of {count:,} {many}"
    ]
