"""What lets a cause keep its name when the algorithm for signatures changes."""

from whyred.model.base import Model
from whyred.model.result import Cause


class UpgradeState(Model):
    has_old_causes: bool = False
    open_samples: tuple[int, ...] = ()  # jobs of causes that were still failing, to be diagnosed again soon


class OldCause(Model):
    key: str  # its old signature, or the key of a failure that had none
    cause: Cause = Cause()  # not stored
    job_id: int | None = None  # a job that failed with it
    family_key: str = ""
    is_open: bool = False


class OldCauses(Model):
    causes: tuple[OldCause, ...] = ()


class OldSample(Model):
    """A job that was diagnosed again."""

    continued_keys: tuple[str, ...] = ()  # the old causes whose new signatures its log gave


class Link(Model):
    """A new signature continues this old cause."""

    key: str
    family_key: str = ""  # of the job whose log showed it
    # The old diagnosis had nothing that matches the new failure, which is only assumed to be part of the old
    # cause: in that family, while the cause lasts.
    while_open: bool = False
    cause: Cause | None = None  # the old one, if the new diagnosis found none


class SignatureLinks(Model):
    links: tuple[Link, ...] = ()
