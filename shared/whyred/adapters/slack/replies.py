"""What is said after an incident's first post. `alone` is for a reply with no thread above it."""

from whyred import wording
from whyred.adapters.slack import markup
from whyred.adapters.slack.incident_view import IncidentView
from whyred.adapters.slack.markup import SlackMessage, code, date
from whyred.model.incident import Progress
from whyred.ports.channel import Topic

_FATES: dict[str | None, str] = {"skipped": "is now skipped", "ignored": "is now allowed to fail"}


def reply(topic: Topic, view: IncidentView, *, alone: bool) -> SlackMessage:
    match topic:
        case Topic.UNTESTED:
            return untested_reply(view, alone=alone)
        case Topic.ENDING:
            return ending_reply(view, alone=alone)
        case Topic.RETRACTION:
            return retraction(view)
        case Topic.RELAPSE:
            return relapse_reply(view)
        case Topic.REMINDER:
            return reminder(view, alone=alone)


def ending_reply(view: IncidentView, *, alone: bool) -> SlackMessage:
    return _reply(view, f"{view.sign} {view.outcome()}.", alone)


def retraction(view: IncidentView) -> SlackMessage:
    """Takes the place of an ending that later results disproved."""
    return _reply(view, "Correction: this seemed to be over, but later results show that it was not.", False)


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
    incident = view.incident
    lines = [
        f"🔴 *Broken again* on {view.place}: {view.title}",
        f"{view.outcome()} since {view.commit(incident.first_bad.sha)}. {view.log_link()}",
    ]
    if view.accused:
        lines.append(f"*{view.facts.blame_word}* {view.suspect(view.accused[0], notify=view.may_mention)}")
    elif sentence := view.facts.why_no_suspect:
        lines.append(f"{sentence}.")
    return markup.message(lines[0], [markup.section("\n".join(lines))])


def reminder(view: IncidentView, *, alone: bool) -> SlackMessage:
    owners = view.owners(notify=view.may_mention)
    text = f"⏰ Nobody has taken this. It has been red since {date(view.incident.first_bad.at)}."
    return _reply(view, text + (f" It is owned by {owners}." if owners else ""), alone)


def _reply(view: IncidentView, text: str, alone: bool) -> SlackMessage:
    if alone:
        text += f"\n>{view.place}: {view.title}"
    # A block, because only there can Slack be told not to look for links and mentions in the text.
    return markup.message(text, [markup.section(text)])
