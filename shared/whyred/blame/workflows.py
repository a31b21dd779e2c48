"""What a workflow's file says about when it runs, where, and what another run of it would disturb."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

MAX_BYTES = 512 * 1024
_LONGEST_NAME = 1000
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")
# A concurrency group with one of these in its name is different for every branch.
_PER_BRANCH = re.compile(r"github\.(?:ref|ref_name|run_id|run_number|workflow_ref)\b")


class DefinedJob(NamedTuple):
    key: str
    name: str  # may hold expressions
    fails_fast: bool  # it is a matrix, and a leg that fails may cancel the others
    is_call: bool  # of a reusable workflow

    def may_be(self, job: str) -> bool:
        """`job` is the name that the run shows: `caller (values) / job (values)` in a reusable workflow."""
        import re2

        try:
            pattern = ".*".join(map(re2.escape, _EXPRESSION.split(self.name[:_LONGEST_NAME])))
            return re2.fullmatch(rf"(?:.* / )?{pattern}(?: \(.*)?(?: / .*)?", job) is not None
        except UnicodeError:  # YAML can spell half a character
            return False


@dataclass(frozen=True)
class WorkflowFile:
    paths: tuple[str, ...] = ()  # the filter on pushes, with `paths-ignore` turned into negations; none: all
    calls: frozenset[str] = frozenset()  # the repository's other workflows and actions that it uses
    directories: tuple[tuple[str, str, str], ...] = ()  # job, step (or empty for any), working directory
    is_dispatchable: bool = False
    required_inputs: tuple[str, ...] = ()  # of a dispatch, without a default
    has_concurrency: bool = False
    has_shared_concurrency: bool = False  # runs on different branches wait for or cancel each other
    jobs: tuple[DefinedJob, ...] = ()

    def definitions_of(self, job: str) -> set[DefinedJob]:
        """Return what a run's job may have been made from. A name without expressions is the surer match."""
        matching = {each for each in self.jobs if each.may_be(job)}
        return {each for each in matching if "${{" not in each.name} or matching

    def watches(self, path: str) -> bool:
        """Whether a push that changes this file starts the workflow. The last matching pattern decides."""
        matching = (pattern for pattern in reversed(self.paths) if _matches(pattern.lstrip("!"), path))
        return not self.paths or not next(matching, "!").startswith("!")

    def directory(self, job: str, step: str | None) -> str | None:
        """Return where a step runs. `job` is the name that the run shows, with a matrix's values."""
        for name, its_step, directory in self.directories:
            pattern = ".*".join(map(re.escape, _EXPRESSION.split(name, maxsplit=2)))
            if its_step in ("", step) and re.fullmatch(rf"{pattern}(?: \(.*\))?", job):
                return None if "${{" in directory else directory.removeprefix("./").strip("/")
        return None


def parse_workflow(data: bytes) -> WorkflowFile | None:
    """Return None if the file is not a workflow."""
    import yaml  # few invocations need it

    try:
        # This loader leaves every value a string; the others read the key `on` as True.
        loaded = yaml.load(data, yaml.BaseLoader) if len(data) <= MAX_BYTES else None
    except (yaml.YAMLError, RecursionError):
        return None
    workflow = _mapping(loaded)
    if "on" not in workflow:
        return None
    events = _mapping(workflow["on"]) or dict.fromkeys(_strings(workflow["on"]))
    push, jobs = _mapping(events.get("push")), _mapping(workflow.get("jobs"))
    ignored = [f"!{pattern}" for pattern in _strings(push.get("paths-ignore"))]
    inputs = _mapping(_mapping(events.get("workflow_dispatch")).get("inputs"))
    groups = [_group(part) for part in (workflow, *jobs.values()) if "concurrency" in _mapping(part)]
    return WorkflowFile(
        paths=tuple(_strings(push.get("paths")) or (["**", *ignored] if ignored else [])),
        calls=frozenset(re.findall(r"uses: *[\"']?\./([\w./-]+)", data.decode(errors="replace"))),
        directories=_directories(workflow, jobs),
        is_dispatchable="workflow_dispatch" in events,
        required_inputs=tuple(
            name
            for name, settings in inputs.items()
            if _mapping(settings).get("required") == "true" and "default" not in settings
        ),
        has_concurrency=bool(groups),
        has_shared_concurrency=not all(map(_PER_BRANCH.search, groups)),
        jobs=tuple(_defined_job(key, _mapping(job)) for key, job in jobs.items()),
    )


def _defined_job(key: str, job: dict[str, Any]) -> DefinedJob:
    is_switched_off = _strings(_mapping(job.get("strategy")).get("fail-fast")) in (["false"], ["False"])
    fails_fast = "strategy" in job and not is_switched_off
    return DefinedJob(key, _name_of(key, job), fails_fast=fails_fast, is_call="uses" in job)


def _name_of(key: str, job: dict[str, Any]) -> str:
    return (_strings(job.get("name")) or [key])[0]


def _directories(workflow: dict[str, Any], jobs: dict[str, Any]) -> tuple[tuple[str, str, str], ...]:
    """List the most specific first: a step's own directory, then its job's or the workflow's default."""
    found = []
    for key, value in jobs.items():
        job = _mapping(value)
        name, steps = _name_of(key, job), job.get("steps")
        for step in map(_mapping, steps if isinstance(steps, list) else ()):
            commands = [f"Run {script.partition(chr(10))[0]}" for script in _strings(step.get("run"))]
            for title in (_strings(step.get("name")) or commands)[:1]:
                found += [(name, title, folder) for folder in _strings(step.get("working-directory"))]
        for part in (job, workflow):
            defaults = _mapping(_mapping(part.get("defaults")).get("run"))
            found += [(name, "", folder) for folder in _strings(defaults.get("working-directory"))]
    return tuple(found)


def _group(part: dict[str, Any]) -> str:
    return " ".join(_strings(_mapping(part["concurrency"]).get("group", part["concurrency"])))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _matches(pattern: str, path: str) -> bool:
    """GitHub's filter patterns: `*` stays within a folder, and `?`, `+` and `[…]` are as in a regex."""
    import re2  # the pattern is a stranger's, and RE2 takes linear time on any

    translated = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
    pieces = re.findall(r"\*\*/?|\[[\w-]+\]|\\.|.", pattern)
    expression = "".join(
        translated.get(piece) or (piece if piece in "?+" or len(piece) > 1 else re.escape(piece))
        for piece in pieces
    )
    try:
        return re2.fullmatch(expression, path) is not None
    except re2.error:
        return False
