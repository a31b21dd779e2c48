"""The one message that stands for all the incidents that came too fast to be posted apart."""

from collections.abc import Sequence

from whyred.adapters.slack import markup
from whyred.adapters.slack.incident_view import IncidentView, actor
from whyred.adapters.slack.markup import SlackMessage, link
from whyred.ports.channel import StormLine, Topic
from whyred.wording import plural

_LISTED = 12
_REPLIES = {
    Topic.ENDING: "✅ All the incidents that shared one message are over.",
    Topic.REMINDER: "⏰ Of the incidents that share one message, there are some that nobody has taken.",
    Topic.ESCALATION: "🚨 Of the incidents that share one message, some are still not taken.",
}


def storm_line(view: IncidentView) -> StormLine:
    incident = view.incident
    since = f" since {view.commit(incident.first_bad.sha)}" if view.is_break else ""
    details = [view.outcome(), view.place + since]
    if view.facts.accuses:
        details.append(f"{str(view.facts.blame_word).lower()} {view.commit(view.accused[0].sha)}")
    if view.handling.taken_by and not incident.ending:
        details.append(f"taken by {actor(view.handling.taken_by)}")
    details += [view.log_link(), link(view.page_url or "", incident.id)]
    return StormLine(
        text=f"{view.sign} {view.title}\n>{' · '.join(details)}",
        is_open=not incident.ending,
        jobs=len(view.facts.jobs),
    )


def storm_message(lines: Sequence[StormLine], *, kept_up: bool) -> SlackMessage:
    if not lines:
        return markup.message("The incidents that shared this message now have messages of their own.")
    still_open = sum(line.is_open for line in lines)
    title = f"{'🔴' if still_open else '✅'} {plural(len(lines), 'more incident')}"
    if still_open < len(lines):
        title += f", {still_open:,} still open" if still_open else ", over now"
    shown = sorted((line for line in lines if line.text), key=lambda line: not line.is_open)[:_LISTED]
    note = "Many incidents opened within minutes, so these share one message."
    if len(lines) > len(shown):
        note += f" {len(lines) - len(shown):,} are not shown."
    if not kept_up:
        note += " Any that follow are held back until it is calmer."
    blocks = [
        markup.header(title),
        *(markup.section(line.text) for line in shown),
        markup.context(f"{note} `whyred incidents` lists them all."),
    ]
    return markup.message(title, blocks)


def storm_reply(topic: Topic, mentions: Sequence[str] = ()) -> SlackMessage:
    return markup.message(" ".join([_REPLIES[topic], *map(markup.mention, mentions)]))
