"""Which commits may have caused an incident."""

from whyred.model.base import Model


class Suspect(Model):
    sha: str
    title: str = ""
    author: str | None = None
    pull: int | None = None
    reasons: tuple[str, ...] = ()  # in words, strongest first; none: it is only in the range
    strong: bool = False  # good enough to mention its author


class Investigation(Model):
    subject: str  # the range and cause that it was made for
    complete: bool = True  # False: GitHub could not be asked everything, so it is made again
    suspects: tuple[Suspect, ...] = ()  # likeliest first
    commits: int = 0  # after the last good, up to the first bad; 0: no code changed
    untested: tuple[str, ...] = ()  # commits in that range on which the failing jobs never ran
    changes: tuple[str, ...] = ()  # what else differs between the last green and the first red log
    owners: tuple[str, ...] = ()  # from CODEOWNERS
