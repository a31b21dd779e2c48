"""Decides whether a stored failure is the one that somebody is searching for."""

from collections.abc import Iterable

from whyred.errors import BadInput
from whyred.logs.timestamps import without_timestamp
from whyred.model.result import Cause
from whyred.oncall.questions.names import unquoted, words_of
from whyred.wording import without_workspace

_CLOSE_SHARE = 0.7  # of the words asked for, which a loose match must have
_SHORTEST_ERROR = 3  # words; a shorter error would be found in too many pasted logs


class SearchText:
    """A few words, a line of a log, or a pasted block of one."""

    def __init__(self, text: str) -> None:
        self.text = unquoted(text)
        if not self.text:
            raise BadInput("The text to search for is empty")
        bare = "\n".join(without_timestamp(line) for line in self.text.splitlines())
        self._words = set(words_of(without_workspace(bare)))
        if not self._words:
            raise BadInput("The text to search for has no letter or digit")
        steady = _steady_words(bare)
        self._steady, self._phrase = set(steady), f" {' '.join(steady)} "

    def finds(self, cause: Cause) -> bool:
        """Whether the cause has every word, or the text holds its whole error, or is its signature."""
        errors = filter(None, (cause.line, cause.message))
        return self.text == cause.signature or self.is_in([_text_of(cause)]) or any(map(self._holds, errors))

    def is_in(self, lines: Iterable[str]) -> bool:
        """Whether one line has every word. Part of a word will do, but 429 is not found in 14290."""
        return any(
            all(word in (words_of(line) if word.isdecimal() else line) for word in self._words)
            for line in map(str.casefold, lines)
        )

    def closeness(self, cause: Cause) -> int:
        """Return how many words they share, or 0 if that is too few for a loose match."""
        shared = len(self._steady.intersection(words_of(_text_of(cause))))
        return shared if shared >= max(2, _CLOSE_SHARE * len(self._steady)) else 0

    def _holds(self, error: str) -> bool:
        words = _steady_words(error)
        is_longer = len(self._steady) > len(set(words))
        return is_longer and len(words) >= _SHORTEST_ERROR and f" {' '.join(words)} " in self._phrase


def _steady_words(text: str) -> list[str]:
    """Leave out numbers: a pasted error differs from the stored one in its times, ports and line numbers."""
    return [word for word in words_of(without_workspace(text)) if word.isalpha() and len(word) > 1]


def _text_of(cause: Cause) -> str:
    return " ".join(filter(None, (cause.line, cause.test, cause.message, cause.file)))
