"""The form that every question and action has, from which each surface makes its command, route or page."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from inspect import cleandoc
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from whyred.errors import BadInput
from whyred.model.repository import Repository
from whyred.oncall.pages.elements import Line, Page
from whyred.oncall.questions.reader import Answer, Reader
from whyred.ports.services import Services


class Parameters(BaseModel):
    """Named values from a command line, a Slack message, an address or a form."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])[:60] if first["loc"] else ""
            if first["type"] == "extra_forbidden":
                known = ", ".join(sorted(cls.model_fields)) or "none"
                raise BadInput(f"unknown parameter {name!r}; this takes: {known}") from None
            reason = first["msg"].removeprefix("Value error, ")
            raise BadInput(
                f"bad parameter {name!r}: {reason[0].lower()}{reason[1:]}" if name else reason
            ) from None


class Verb(Parameters):
    """Its fields are its parameters, and its docstring is its help."""

    verb: ClassVar[str]  # as in `whyred VERB` and `/whyred VERB`
    # The fields that are typed without an option's name, each with the word that stands for it in help.
    arguments: ClassVar[Mapping[str, str]] = {}
    takes_words: ClassVar[bool] = False  # the last argument may be several words
    takes_pasted_text: ClassVar[bool] = False  # and those may look like options
    option_aliases: ClassVar[Mapping[str, str]] = {}  # other ways to give a field: option name -> field

    @classmethod
    def help(cls) -> str:
        return cleandoc(cls.__doc__ or "")

    @classmethod
    def summary(cls) -> str:
        return cls.help().partition("\n")[0]

    @classmethod
    def usage(cls) -> str:
        """Return its name and arguments: `snooze ID [LENGTH]`."""
        words = (
            word if cls.model_fields[name].is_required() else f"[{word}]"
            for name, word in cls.arguments.items()
        )
        return " ".join([cls.verb, *words])

    @property
    def subject(self) -> str:
        """The first argument. If it is a pasted address, it also names the repository."""
        return str(next((getattr(self, name) or "" for name in self.arguments), ""))


class Question(Verb):
    route: ClassVar[str]  # after the repository, in the JSON API and on the dashboard: "incidents/{id}"
    tab: ClassVar[str | None] = None  # its label among the dashboard's tabs
    finds_its_repository: ClassVar[bool] = False  # an id or a SHA is looked for in every repository

    @abstractmethod
    def answer(self, reader: Reader) -> Answer:
        """The return type that a subclass declares describes the answer in OpenAPI."""

    @abstractmethod
    def page(self, answer: Any) -> Page:
        """Lay the answer out for people."""


class Done(NamedTuple):
    line: Line  # what was done, in words
    repository: Repository
    incident_id: str | None = None
    follow_up: Question | None = None  # whose answer the person should see next
    split_key: str | None = None  # of a cause that leaves the incident


class Action(Verb):
    route: ClassVar[str] = "incidents/{id}"  # its own address adds the verb to this
    is_derived: ClassVar[bool] = False  # its effect shows once `track` has derived the branch again

    @abstractmethod
    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        """Act in whichever of the repositories has the subject, or raise `WhyredError` with the reason."""
