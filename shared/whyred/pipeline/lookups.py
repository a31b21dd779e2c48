"""The part of the `download` stage that answers a branch writer's questions."""

from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.fixes import read_green_logs
from whyred.incidents.service.lone_failures import check_lone_failures
from whyred.incidents.service.related_changes import note_related_changes
from whyred.incidents.service.renames import list_jobs
from whyred.messages.lookups import GreenLogsWanted, JobListWanted, LoneFailuresDue, Lookup
from whyred.pipeline.workspace import Workspace


def look_up(message: Lookup, workspace: Workspace) -> None:
    store, outbox = workspace.store, workspace.outbox
    match message:
        case GreenLogsWanted():
            read_green_logs(message, store, workspace.config, outbox, workspace.logs)
        case JobListWanted():
            list_jobs(message, store, workspace.ci, outbox)
        case LoneFailuresDue():
            directory = FamilyDirectory(message.branch, store, workspace.settings)
            note_related_changes(message, directory, store, workspace.forge, outbox)
            check_lone_failures(message, directory, store, workspace.ci, outbox)
