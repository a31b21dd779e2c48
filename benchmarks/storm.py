"""Measures `notify` under Lambda's limits when many incidents open at once, and then end at once.

python -m benchmarks.storm [INCIDENTS...]
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.notify import channel, fixed, incident
from whyred.incidents.service.saving import save_incident
from whyred.model.result import Cause


def measure(size):
    with (
        tempfile.TemporaryDirectory() as folder,
        channel(Path(folder), "remind_after_minutes = 600", aws_limits=True) as run,
    ):
        workspace = run.workspace()
        for state in (incident, fixed):
            for number in range(size):
                cause = Cause(category="build", line=f"error: cause number {number}")
                changed = state(id=f"{number:08x}", cause=cause)
                save_incident(changed, None, workspace.store, workspace.config, workspace.outbox)
            run.run_for(hours=1)
        report, calls, longest = run.report(), run.timeline.calls["notify"], run.timeline.longest["notify"]
        print(
            f"{size:,} incidents: {len(report['slack'])} writes to Slack, {calls / size:.1f} calls each, "
            f"longest invocation {longest.total_seconds():.1f} s, {report['timeouts']} timeouts, "
            f"{report['dead_letters']} dead letters; last message: {run.slack.messages[-1]['text']!r}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[200, 2000], metavar="INCIDENTS")
    for size in parser.parse_args().sizes:
        measure(size)
