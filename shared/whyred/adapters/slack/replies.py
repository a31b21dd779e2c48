"""What is said after an incident's first post. `alone` is for a reply with no thread above it."""

from collections.abc import Callable, Mapping, Sequence

from whyred import wording
from whyred.adapters.slack import markup
from whyred.adapters.slack.incident_view import IncidentView, actor
from whyred.adapters.slack.markup import SlackMessage, code, date, prose
from whyred.model.handling import Reopened
from whyred.model.incident import Progress
from whyred.ports.channel import Topic

_FATES: dict[str | None, str] = {"skipped": "is now skipped", "ignored": "is now allowed to fail"}
_OVERTURNED = (
    "Correction: the bisection's culprit no longer stands. Later results or a force push rule it out."
)


def reply(topic: Topic, view: IncidentView, mentions: Sequence[str] = (), *, alone: bool) -> SlackMessage:
    if topic is Topic.ESCALATION:
        return escalation(view, mentions)
    writers: Mapping[Topic, Callable[[], SlackMessage]] = {
        Topic.UNTESTED: lambda: untested_reply(view, alone=alone),
        Topic.ENDING: lambda: ending_reply(view, alone=alone),
        Topic.RETRACTION: lambda: retraction(view),
        Topic.STILL_OPEN: lambda: still_open_reply(view, alone=alone),
        Topic.RELAPSE: lambda: relapse_reply(view),
        Topic.BISECTION: lambda: bisection_reply(view, alone=alone),
        Topic.OVERTURNED: lambda: _reply(view, _OVERTURNED, alone),
        Topic.REVERT: lambda: _reply(view, view.revert(), alone),
        Topic.MENTION: lambda: _reply(view, _blame(view), alone),
        Topic.REMINDER: lambda: reminder(view, alone=alone),
    }
    return writers[topic]()


def ending_reply(view: IncidentView, *, alone: bool) -> SlackMessage:
    return _reply(view, f"{view.sign} {view.outcome()}.", alone)


def retraction(view: IncidentView) -> SlackMessage:
    """Takes the place of an ending that later results disproved."""
    return _reply(view, "Correction: this seemed to be over, but it was not.", False)


def still_open_reply(view: IncidentView, *, alone: bool) -> SlackMessage:
    reopened = view.handling.latest(Reopened)
    lead = f"*Reopened by* {actor(reopened.by)}" if reopened else "*Not over after all*"
    return _reply(view, f"{view.sign} {lead}. {view.outcome()}. {view.log_link()}", alone)


def bisection_reply(view: IncidentView, *, alone: bool) -> SlackMessage:
    lines = [
        f"🔎 {prose(view.facts.bisection or '')}.",
        _blame(view) if view.accused else view.call_for_help(),
    ]
    return _reply(view, "\n".join(filter(None, lines)), alone)


def untested_reply(view: IncidentView, *, alone: bool) -> SlackMessage:
    incident = view.incident
    hollow = [entry for entry in incident.affected if entry.progress == Progress.UNTESTED]
    jobs = wording.listed([code(entry.family, 120) for entry in hollow[:3]], total=len(hollow))
    step = f"the step {code(incident.step, 80)}" if incident.step else "the step that failed"
    fate = " or ".join(sorted({_FATES.get(entry.untested, "no longer runs") for entry in hollow}))
    verb = "passes" if len(hollow) == 1 else "pass"
    text = (
        f"🟡 *Green without testing.* {jobs} {verb} only because {step} {fate}. This is not counted as a fix."
    )
    return _reply(view, text, alone)


def relapse_reply(view: IncidentView) -> SlackMessage:
    """Broadcast to the channel, so it must make sense away from its thread."""
    since = f" since {view.commit(view.incident.first_bad.sha)}" if view.is_break else ""
    heading = f"🔴 *Broken again* on {view.place}: {view.title}"
    lines = [heading, f"{view.outcome()}{since}. {view.log_link()}", _blame(view)]
    text = " ".join([heading, *map(markup.mention, view.mentions)])
    return markup.message(text, [markup.section("\n".join(filter(None, lines)))])


def reminder(view: IncidentView, *, alone: bool) -> SlackMessage:
    parts = [f"⏰ Nobody has taken this. It has been red since {date(view.incident.first_bad.at)}."]
    if owners := view.owners(notify=False):
        parts.append(f"It is owned by {owners}.")
    return _reply(view, " ".join([*parts, *map(markup.mention, view.mentions)]), alone)


def escalation(view: IncidentView, mentions: Sequence[str]) -> SlackMessage:
    """It reaches people who have not seen the thread, so it always names its incident."""
    people = " ".join(map(markup.mention, mentions))
    since = date(view.incident.first_bad.at)
    return _reply(
        view, f"🚨 {people} *Escalated:* nobody has taken this. It has been red since {since}.", True
    )


def _blame(view: IncidentView) -> str:
    if view.accused:
        suspect = f"*{view.facts.blame_word}* {view.suspect(view.accused[0], notify=view.may_mention)}"
        return "\n".join(filter(None, (suspect, view.revert_command())))
    sentence = view.facts.why_no_suspect if view.is_break else None
    return " ".join(filter(None, (sentence and f"{sentence}.", view.call_for_help())))


def _reply(view: IncidentView, text: str, alone: bool) -> SlackMessage:
    if alone:
        text += f"\n>{view.place}: {view.title}"
    # A block, because only there can Slack be told not to look for links and mentions in the text.
    return markup.message(text, [markup.section(text)])
