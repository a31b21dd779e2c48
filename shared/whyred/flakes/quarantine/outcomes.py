"""The lines in which the gate and the pytest plugin tell whyred how quarantined tests did.

They quote no error, so that an excused failure is never taken for the reason why a job failed.
"""

import re
from collections.abc import Iterable

PASSED = "whyred: quarantined test passed: "
EXCUSED = "whyred: quarantined test failed as known: "
FAILED = "whyred: quarantined test failed for a new reason: "
SKIPPED = "whyred: quarantined test skipped: "

_FAILURE = re.compile(rb"%b([^\r\n\x1b]+)" % re.escape(EXCUSED.encode()))
_LONGEST_LINE = 1 << 16


def excused_tests(chunks: Iterable[bytes]) -> set[str]:
    """Return the tests whose failure a log shows to have been excused."""
    found: set[bytes] = set()
    rest = b""
    for chunk in chunks:
        lines, _, rest = (rest + chunk).rpartition(b"\n")
        found.update(_FAILURE.findall(lines))
        rest = rest[-_LONGEST_LINE:]
    found.update(_FAILURE.findall(rest))
    return {name.decode(errors="replace").strip() for name in found}
