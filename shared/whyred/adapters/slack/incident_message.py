"""An incident's message, for someone just woken: what broke, the error, since when, how wide, who."""

import re
from collections.abc import Iterator

from whyred import wording
from whyred.adapters.slack import markup
from whyred.adapters.slack.incident_view import IncidentView, actor
from whyred.adapters.slack.markup import Block, SlackMessage, code, code_block, date, escape, link, prose
from whyred.config.schema import Config, GitHubSettings
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.oncall.offers import offered_actions
from whyred.wording import listed, plural

_EXCERPT_LINES = 10
_LINES_AFTER_ERROR = 3
_SUSPECTS = 3
_SAYS_NOTHING = re.compile(
    r"|(?:##\[error\])?Process completed with exit code \d+\.|[=_]{5}.*[=_]{5}|[-=_ ]+"
)


def incident_message(view: IncidentView, *, tally: bool = True) -> SlackMessage:
    """Without `tally`, it leaves out what grows with every further failure."""
    incident = view.incident
    is_open = incident.ending is None
    parts = [
        _error(incident),
        _lines(_standing(view), _since(view, tally), *_handling(view)),
        _lines(*_blame(view)) if view.is_break and incident.ending != Ending.WITHDRAWN else "",
        f"*Please look:* {called}" if (called := view.call_for_help()) else "",
        _lines(_excerpt(incident), _reproduce(incident)) if is_open else "",
    ]
    blocks = [
        markup.header(_heading(view)),
        *(markup.section(part) for part in parts if part),
        *(markup.context(aside) for aside in (_asides(view) if is_open else ())),
        markup.context(_footer(view)),
        *_buttons(view),
    ]
    return markup.message(_notification(view), blocks)


def _heading(view: IncidentView) -> str:
    incident = view.incident
    branch = wording.one_line(incident.branch, 40)
    if incident.ending is None:
        return f"{view.sign} {branch}: {view.facts.headline}"
    word = "Fixed" if view.facts.standing.sha else "Resolved" if incident.ending is Ending.FIXED else "Ended"
    return f"{view.sign} {word} on {branch}: {wording.past_headline(incident)}"


def _notification(view: IncidentView) -> str:
    standing = view.facts.standing.model_copy(update={"rest": ""}).sentence()
    text = f"{view.sign} {view.place}: {view.title} ({escape(standing)})"
    if view.may_mention and (author := view.accused[0].author):
        commit = wording.short(view.accused[0].sha)
        text += f". {view.facts.blame_word}: {commit} by {view.person(author, notify=True)}"
    return f"{text} {view.call_for_help()}".rstrip()


def _error(incident: Incident) -> str:
    cause = incident.cause
    if not cause.line:
        step = f" The step that failed is {code(incident.step, 80)}." if incident.step else ""
        return f"*{wording.why_no_error(cause).capitalize()}.*{step}"
    tests = list(dict.fromkeys(filter(None, (cause.test, *incident.tests))))
    error = code_block(wording.without_workspace(cause.message or cause.line), 500)
    return _lines(listed([code(test, 160) for test in tests[:3]], total=incident.test_count), error)


def _standing(view: IncidentView) -> str:
    if view.incident.ending:
        harm = "held up" if view.incident.kind is IncidentKind.WAIT else "failed in"
        return f"*{view.outcome()}.* It {harm} {view.jobs(2)}"
    return f"*{view.outcome()}:* {view.jobs()}"


def _since(view: IncidentView, tally: bool) -> str:
    incident = view.incident
    first, last, good = incident.first_bad, incident.last_seen, incident.last_good
    label = "Began" if incident.ending else "Red again since" if incident.relapses else "Red since"
    when = date(first.at, "{date_short_pretty} at {time}" + ("" if incident.ending else " ({ago})"))
    parts = [f"*{label}* {when}"]
    if not view.is_break:
        since = f"*{'Began' if incident.ending else 'Since'}* {when}"
        if tally and incident.kind is IncidentKind.MERGE_QUEUE:
            return f"{since} · {plural(incident.failures, 'entry', 'entries')} failed in a row"
        return since
    if good and good.sha == first.sha:
        parts.append(f"on {view.commit(first.sha)}")
    else:
        parts.append(f"first seen on {view.commit(first.sha)}")
        parts.append(f"last good {view.commit(good.sha)}" if good else "")
    if tally and not incident.ending and last.is_after(first):
        parts.append(f"{plural(incident.failures, 'failure')} in {wording.duration(last.at - first.at)}")
    return " · ".join(filter(None, parts))


def _handling(view: IncidentView) -> Iterator[str]:
    handling = view.handling
    if view.incident.ending is None:
        if handling.taken_by:
            yield f"*Taken by* {actor(handling.taken_by)}"
        if view.is_snoozed and handling.snoozed_until:
            by = f" by {actor(handling.snoozed_by)}" if handling.snoozed_by else ""
            yield f"*Snoozed*{by} until {date(handling.snoozed_until)}"
    for note in handling.notes[-1:]:
        yield f"*Note* from {actor(note.by)}: {escape(note.text, 300)}"


def _blame(view: IncidentView) -> Iterator[str]:
    incident, accused = view.incident, view.accused
    found = incident.investigation
    if accused:
        # Beside strong evidence, naming weak suspects too would only spread the blame.
        named = [suspect for suspect in accused if suspect.strong] or list(accused)
        named = named[: 1 if incident.ending else _SUSPECTS]
        yield f"*{view.facts.blame_word}* {view.suspect(named[0], notify=view.may_mention)}"
        yield from (f"*Or* {view.suspect(suspect, reasons=1)}" for suspect in named[1:])
        yield view.revert_command()
    elif sentence := view.facts.why_no_suspect:
        lead, colon, rest = sentence.partition(":")
        yield f"*{lead}{colon or '.'}*{rest}{'.' if rest else ''}"
        if found and 0 < len(found.suspects) <= _SUSPECTS and not incident.ending:
            yield from (f"In range: {view.suspect(suspect)}" for suspect in found.suspects)
    if view.facts.culprit_named_by:
        yield f"*Corrected by* {actor(view.facts.culprit_named_by)}"
    if found is None or incident.ending:
        return
    yield _range(view)
    if view.facts.bisection:
        yield f"🔎 {prose(view.facts.bisection.rstrip('.'), 400)}."
    yield view.revert()
    if found.changes:
        yield f"*Changed since the last pass:* {listed([prose(change, 120) for change in found.changes], 4)}"


def _range(view: IncidentView) -> str:
    incident = view.incident
    found, good = incident.investigation, incident.last_good
    if found is None or good is None or found.commits < 2:
        return ""
    text = link(
        view.repository.compare_url(good.sha, incident.first_bad.sha), f"{found.commits:,} commits in range"
    )
    if found.untested:
        gap = listed([view.commit(sha) for sha in found.untested[:3]], total=len(found.untested))
        text += f"; untested: {gap}"
    return text + "."


def _excerpt(incident: Incident) -> str:
    """The few lines around the error, if they say more than it does."""
    lines = [line.rstrip() for line in incident.excerpt if not _SAYS_NOTHING.fullmatch(line.strip())]
    clues = [text.strip()[:80] for text in (incident.cause.message, incident.cause.line) if text]
    errors = [index for index, line in enumerate(lines) if any(clue in line for clue in clues)]
    if len(errors) == len(lines):
        return ""
    error = errors[0] if errors else len(lines)
    if incident.cause.test:  # a runner's summary repeats the error
        lines = lines[: errors[1]] if errors[1:] and errors[0] > 0 else lines
    start = max(0, min(error + 1 + _LINES_AFTER_ERROR, len(lines)) - _EXCERPT_LINES)
    shown = map(wording.without_workspace, lines[start : start + _EXCERPT_LINES])
    return code_block("\n".join(wording.shortened(line, markup.MAX_EXCERPT_LINE) for line in shown))


def _reproduce(incident: Incident) -> str:
    # Half a command is worse than none.
    fits = incident.reproduce and len(incident.reproduce) <= 400
    return f"*Reproduce* {code(incident.reproduce or '', 400)}" if fits else ""


def _asides(view: IncidentView) -> Iterator[str]:
    if view.facts.confirmation:
        yield f"Why it counts: {view.facts.confirmation[0].lower()}{view.facts.confirmation[1:]}."
    summary = view.summary
    if summary is None or not view.is_break:
        return
    casualties = [
        f"{plural(len(jobs), 'job')} {fate}"
        for jobs, fate in (
            (summary.cancelled, "cancelled"),
            (summary.skipped, "skipped"),
            (summary.consequences, "failed only as a consequence"),
        )
        if jobs
    ]
    if casualties:
        yield f"Also in that run: {listed(casualties)}."
    repeated = sorted((warning for warning in summary.warnings if warning.count > 1), key=lambda w: -w.count)
    for warning in repeated[:1]:
        others = f" ({plural(len(repeated) - 1, 'other warning')} too)" if repeated[1:] else ""
        yield f"Warned {warning.count:,} times: {escape(warning.message, 160)}{others}"


def _footer(view: IncidentView) -> str:
    incident = view.incident
    owners = view.owners(notify=False)
    parts = [
        view.log_link(name_shard=True),
        link(view.page_url, "Dashboard") if view.page_url else "",
        f"Owned by {owners}" if owners else "",
        escape(view.repository.name),
        incident.cause.category.value if incident.cause.line else "",
        f"incident {code(incident.id)}",
    ]
    return " · ".join(filter(None, parts))


def _buttons(view: IncidentView) -> Iterator[Block]:
    """A button's value is `REPOSITORY ID [SHA]`."""
    offers = view.offers
    if view.buttons and offers is None:
        config = Config(github=GitHubSettings(reruns=view.can_rerun))
        offers = offered_actions(view.incident, view.handling, view.facts, config)
    if view.buttons and offers:
        yield markup.actions(
            markup.button(
                offer.label,
                offer.button,
                f"{view.repository.name} {view.incident.id} {offer.sha or ''}".rstrip(),
                style="primary" if offer.button == "take" and not view.is_taken else None,
            )
            for offer in offers
        )


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
