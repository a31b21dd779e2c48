"""The text of a pull request that reverts a suspect."""

from whyred import markdown, wording
from whyred.blame.sentences import bisection_sentence
from whyred.model.blame import Suspect
from whyred.model.incident import Incident
from whyred.model.repository import Repository
from whyred.wording import one_line


def revert_title(suspect: Suspect) -> str:
    return f'Revert "{one_line(suspect.title or suspect.sha[:12], 200)}"'


def revert_body(incident: Incident, suspect: Suspect, pull: int, by: str, repository: Repository) -> str:
    found, job = incident.investigation, incident.sample
    log = markdown.link(repository.job_url(job.run_id, job.job_id), job.job)
    evidence = [f"- It {markdown.prose(reason, 300)}." for reason in suspect.reasons or suspect.hints]
    if found and found.bisection and found.bisection.trials:
        evidence.append(f"- {markdown.text(bisection_sentence(found.bisection))}.")
        evidence += [
            f"  - {trial.sha}: {markdown.link(repository.run_url(trial.run_id), trial.outcome)}"
            for trial in found.bisection.trials
            if trial.run_id
        ]
    error = "\n".join(filter(None, (incident.cause.test, incident.cause.line)))
    paragraphs = [
        f"Reverts #{pull}, as {markdown.text(by, 100)} asked for incident `{incident.id}`.",
        f"{log} fails on {markdown.code(incident.branch)} since {incident.first_bad.sha}:",
        markdown.code_block(error or f"{wording.why_no_error(incident.cause).capitalize()}."),
        f"**{suspect.blame.label if suspect.blame else 'Named by a person'}:** {suspect.sha}",
        "\n".join(evidence),
        "whyred opened this draft, and will not merge it.",
    ]
    return "\n\n".join(filter(None, paragraphs))
