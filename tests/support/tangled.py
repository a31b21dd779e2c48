"""A replayed history with the situations in which two pages could contradict each other."""

from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from tests.support import failures
from tests.support.history import CI, History, Result, Workflow, failed
from tests.support.oncall import reader_of
from tests.support.pipeline import DEFAULT_CONFIG, pipeline
from whyred.oncall import access
from whyred.oncall.questions.incidents import list_incidents
from whyred_cli.browse import keep_slack_messages
from whyred_cli.host.state import open_state

RELANDED = failures.compile_error("cart", "cart_total")
IN_A_RANGE = failures.import_error("prices", "round_half")
RACE = failures.pytest_assertion("sync", "test_race", "TimeoutError: lock was not released")
SKIPPED_OVER = failures.pytest_assertion("docs", "test_examples")
EXPERIMENTAL = failures.pytest_assertion("beta", "test_preview")
BY_ITSELF = failures.pytest_assertion("clock", "test_leap_day", "ValueError: day is out of range for month")
TAX, TOTALS = (failures.pytest_assertion("orders", name) for name in ("test_tax", "test_totals"))
SHIPPING = failures.go_test("shipping", "TestRates")
LINT = failures.lint_finding("banner", "os")
NIGHTLY = Workflow(12, "Nightly")
RELEASE = "release/1.0"
CONFIG = DEFAULT_CONFIG.replace('name = "*"', 'name = "*"\nbranches = ["main", "release/*"]')
SHARDS = ("test (1/2)", "test (2/2)")


def tangled_history():
    """Returns the history, and its commits by what happened on them."""
    history, shas = History(), {}
    green = dict.fromkeys(
        ("build", "style", "docs (ubuntu-22.04)", "sync", *SHARDS), Result(minutes=5, runner="builder-1")
    )
    green["beta"] = Result(minutes=5, runner="builder-2")

    def step(name, results, title=None, change=None, *, times=1, **commit):
        shas[name] = history.commit(title or name.capitalize(), change, **commit)
        history.step(green | results, times=times)

    step("start", {})
    history.switch(RELEASE)
    history.step(green)
    history.switch("main")

    step("break", {"build": failed(RELANDED, minutes=5)}, "Rename the total", RELANDED.change, times=2)
    step("revert", {}, f'Revert "Rename the total"\n\nThis reverts commit {shas["break"]}.')
    history.wait(19 * 60)
    step("reland", {"build": failed(RELANDED, minutes=5)}, "Rename it again", RELANDED.change, times=3)
    step("fix", {})

    shas["suspect"] = history.commit("Drop round_half", IN_A_RANGE.change, author="dev-3", pull=123)
    step("range", {SHARDS[0]: failed(IN_A_RANGE)}, times=2)
    step("range fixed", {})
    history.wait(4 * 24 * 60)  # whyred no longer follows those incidents
    for _ in range(50):
        history.commit()

    step(
        "outage",
        dict.fromkeys(("build", "docs (ubuntu-22.04)", "style"), failed(failures.MIRROR_DOWN)),
        times=2,
    )
    step("outage over", {})
    for number in range(3):
        shas[f"flaked {number}"] = history.commit()
        history.push()
        attempt = history.run(CI, green | {"sync": failed(RACE)})
        history.wait(15)
        history.rerun(attempt, {"sync": Result()})
        history.wait(15)

    shas["allowed"] = history.commit()
    history.push()
    history.run(CI, green | {"beta": failed(EXPERIMENTAL)}, conclusion="success")
    history.wait(30)
    shas["unchanged"] = history.step(green)
    for result in (Result(), failed(BY_ITSELF), failed(BY_ITSELF)):
        history.run(NIGHTLY, {"soak": result}, event="schedule")
        history.wait(60)

    step("docs broke", {"docs (ubuntu-22.04)": failed(SKIPPED_OVER)}, change=SKIPPED_OVER.change, times=2)
    del green["docs (ubuntu-22.04)"]
    step("renamed", {"docs (ubuntu-24.04)": failed(SKIPPED_OVER)})
    green["docs (ubuntu-24.04)"] = Result(skipped_steps=("Test",))
    step("docs skipped", {})
    noise = {"Test": [f"collecting item {number}" for number in range(3)]}
    green[SHARDS[0]] = green["sync"] = failed(TAX, TOTALS, output=noise)
    step("orders", {}, "Rework orders", TAX.change, times=2)
    green[SHARDS[1]] = failed(SHIPPING)
    green["sync"] = Result()
    step("shipping", {}, "New rates", SHIPPING.change, times=2)
    green[SHARDS[1]] = failed(SHIPPING, replace(LINT, step="Test"))
    shas["lint"] = history.commit("Tidy the banner", LINT.change)
    step("head", {}, change={"src/widgets/colors.py": failures.patch("red", "blue")}, times=2)
    return history, shas


@dataclass
class Tangle:
    services: object
    shas: dict
    url: str = ""

    def incident(self, words):
        """The incident whose title has these words, as it is now."""
        listed = list_incidents(reader_of(self.services), limit=50).incidents
        (found,) = [each for each in listed if words in each.facts.title]
        return found

    def link(self, user="ana"):
        return access.sign_in_link(
            self.url, access.session_key(self.services.secrets), user, self.services.clock()
        )


@dataclass
class KeptTangle:
    folder: TemporaryDirectory
    shas: dict

    @contextmanager
    def opened(self, state=None):
        """Read only: act on a copy."""
        with closing(open_state(state or Path(self.folder.name, "state"))) as services:
            yield Tangle(services, self.shas)

    def copy(self, folder):
        return self.opened(copytree(Path(self.folder.name, "state"), folder / "state"))


@cache
def tangle():
    (history, shas), scratch = tangled_history(), TemporaryDirectory()
    folder = Path(scratch.name)
    with pipeline(history, folder, state=folder / "state", config=CONFIG, reconcile=False) as run:
        keep_slack_messages(run.run())
    return KeptTangle(scratch, shas)
