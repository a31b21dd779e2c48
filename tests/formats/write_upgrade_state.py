"""Writes `v1/upgrade.tar.xz`: a state that a release with version 1 signatures wrote, and what happens next.

    python -m tests.formats.write_upgrade_state PATH_OF_THAT_RELEASES_WHYRED

The archive holds that release's report, table and logs for the first part of a history, and a recording of
all of it.
"""

import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.failures import Failure, pytest_assertion
from tests.support.history import History, Result, Workflow, failed, timed_out

ARCHIVE = Path(__file__).parent / "v1/upgrade.tar.xz"
BROKEN, UNSTEADY = Workflow(21, "Broken"), Workflow(22, "Unsteady")


def printing(*lines):
    return Failure(lines[:1], lambda rng, runner: list(lines))


def jest(test, expected, received):
    error = "expect(received).toBe(expected) // Object.is equality"
    return printing(
        *("FAIL src/till.test.js", f"  ● {test}", "", f"    {error}", ""),
        *(f'    Expected: "{expected}"', f'    Received: "{received}"', "", "Tests:       1 failed, 1 total"),
    )


def go_test(package):
    return (
        "--- FAIL: TestNew (0.00s)",
        "    new_test.go:3: no roof",
        "FAIL",
        f"FAIL\tex.org/m/{package}\t0.1s",
    )


# Version 2 reads each of these differently.
BREAKS = {
    "assertion": failed(jest("pays", "paid", "declined")),
    "two packages": failed(printing(*go_test("barn"), *go_test("silo"))),
    "other line": failed(printing("Failures:", "", "  1) Kiln cools", "     NameError:", "       no damper")),
    "prefix": failed(printing(*(f"Jan 16 02:11:2{n} {line}" for n, line in enumerate(go_test("shed") * 3)))),
    "no log": timed_out(has_log=False),
}
FLAKE, QUARANTINED = jest("syncs", "ready", "timeout"), pytest_assertion("queue", "test_drains")


def before_the_upgrade(history):
    history.step(dict.fromkeys(BREAKS, Result()), workflow=BROKEN)
    for _ in range(3):
        history.step({"web": Result(), "api": Result()}, workflow=UNSTEADY, times=2)
        history.push()
        attempt = history.run(UNSTEADY, {"web": failed(FLAKE), "api": failed(QUARANTINED)})
        history.wait(20)
        history.rerun(attempt, {"web": Result(), "api": Result()})
        history.wait(30)
    history.step(BREAKS, workflow=BROKEN, times=3)
    for number in (101, 102):  # so that issues get the same numbers in both recordings
        history.pull_request(number)
    history.wait(120)


def after_the_upgrade(history):
    for number, web in enumerate([FLAKE, jest("syncs", "paid", "charged twice")], 101):
        pull = history.pull_request(number)
        history.run(UNSTEADY, {"web": failed(web), "api": failed(QUARANTINED)}, pull=pull)
        history.wait(30)
    history.step(BREAKS, workflow=BROKEN, times=3)


def main(whyred):
    with TemporaryDirectory() as scratch:
        folder, history = Path(scratch), History()
        before_the_upgrade(history)
        command = [whyred, "replay", history.write(folder / "before"), "--json", "--state", folder / "state"]
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        with closing(sqlite3.connect(folder / "state/whyred.db")) as database:
            items = database.execute("SELECT pk, sk, body, revision, expires_at FROM items").fetchall()
        released = report | {"now": history.now.isoformat(), "items": items}
        (folder / "released.json").write_text(json.dumps(released))
        after_the_upgrade(history)
        history.write(folder / "recording")
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for name in ("released.json", "recording", "state/blobs"):
                archive.add(folder / name, name)


if __name__ == "__main__":
    main(sys.argv[1])
