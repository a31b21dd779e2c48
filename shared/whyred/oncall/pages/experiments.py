"""The page that lists re-runs, bisections and reverts."""

from whyred.model.experiments import ListedExperiment
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import Command, Entry, Line, Page, Person, Prose, Text, Title, Tone
from whyred.oncall.questions.experiments import ExperimentList


def experiments_page(answer: ExperimentList) -> Page:
    yield Title(["Re-runs, bisections and reverts"], Tone.STRONG)
    for each in answer.experiments:
        what = Text(f"{each.kind.capitalize()} of {each.subject}", Tone.STRONG)
        details = phrases.joined(
            [[phrases.ago(answer, each.at)], ["asked by ", Person(each.by)] if each.by else [], _more(each)]
        )
        yield Entry([what, f": {each.state.replace('_', ' ')}"], [[Prose(each.reason)], details])
    if not answer.experiments:
        yield Entry(["None has been started, declined or planned."])
    yield phrases.freshness(answer)


def _more(experiment: ListedExperiment) -> Line:
    if experiment.incident_id:
        return [Command(f"incident {experiment.incident_id}")]
    return [Command(f"run {experiment.run_id}")] if experiment.run_id else []
