"""While old runs are being read, what looks broken may be long over, so announcements wait."""

from datetime import datetime, timedelta

from whyred.model.base import Model
from whyred.pipeline.workspace import Workspace
from whyred.store.collection import Collection

_KEY = "hold"


class Hold(Model):
    until: datetime


def is_backfilling(workspace: Workspace) -> bool:
    hold = _holds(workspace).get(_KEY)
    return hold is not None and workspace.now() < hold.until


def hold_announcements(workspace: Workspace, until: datetime) -> None:
    """A hold lapses by itself, so a back-fill that dies silences nothing for long."""
    _holds(workspace).put(_KEY, Hold(until=until))


def _holds(workspace: Workspace) -> Collection[Hold]:
    return workspace.store.collection(Hold, "backfill", keep=timedelta(days=1))
