"""The reasons for which no alert is sent."""

from enum import StrEnum


class Silence(StrEnum):
    OVER = "it is over"
    SAID = "it has been said"
    SNOOZED = "it is snoozed"
    ONLY_A_CORRECTION = "an edit is enough for a withdrawal"
    NO_NEWS = "nothing has happened that the channel must hear"
    NO_REMINDERS = "reminders are off"
    TAKEN = "someone has taken it"
    MENDING = "it is fixed wherever it has run since"
