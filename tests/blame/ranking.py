"""Ranks made-up commits against a made-up failure."""

from tests.support.failures import patch
from whyred.blame.clues import find_clues
from whyred.blame.diffs import Diff, FileChange
from whyred.blame.suspects import rank_suspects
from whyred.model.repository import Commit
from whyred.model.result import Cause

# Large, and full of the words that errors are made of.
BYSTANDER = {
    "docs/errors.md": patch(
        "", "pack_frame, parseDate, tabulate and https://mirror.example.com are described"
    ),
    "src/banner/utils.py": patch("", "def error(value, name, file): return expected(module, timeout)"),
    "web/other/index.js": patch("// pack_frame", "const undefined_ = require('test')"),
    ".github/workflows/release.yml": patch("  run: tar x", "  run: tar xf"),
}


def rank(cause, *changes, ranking=None, **more):
    """`changes` are newest first, and each commit's id is its place among them."""
    diffs = {
        str(number): change if isinstance(change, Diff) else diff(change)
        for number, change in enumerate(changes)
    }
    clues = find_clues(cause, workflow_path=".github/workflows/ci.yml", **more)
    commits = [Commit(sha=sha) for sha in diffs]
    return rank_suspects(commits, diffs, clues, **{"bounded": True, **(ranking or {})}).suspects


def diff(change, **fields):
    files = [
        text if isinstance(text, FileChange) else FileChange(path=path, patch=text)
        for path, text in change.items()
    ]
    return Diff(files=files, **fields)


def hunk(*lines, at=1):
    return "\n".join([f"@@ -{at} +{at} @@", *lines])


def first(cause, *changes, **more):
    suspect = rank(cause, *changes, **more)[0]
    return suspect.sha, suspect.blame


def build(line, **fields):
    return Cause(category="build", line=line, **fields)


def failing(test, line="expected 1 but got 2", **fields):
    return Cause(category="test", test=test, line=line, **fields)
