"""What makes a raw line worth cleaning and matching against the rules. Most lines have none of it.

Tests check the rules' examples against these. Every byte of a failed step passes through them, and
the smaller their automaton, the faster: so a cue is the rarest words of its phrase, and has no `^`
and no counted repeat. It may start with the newline before its line but match no other. A colour code,
which ends in `m` or `K`, may stand where a space would.
"""

from whyred.diagnosis.patterns import Pattern, alternatives

# These may start anywhere, even within a word.
_SIGNS = (
    r"[^X]FAIL(?:ED|URE|[^\w\n]|$)|ERROR(?:[^\w\n]|$)|Failed\b|\[error\]|\(fail\)|\*failed"
    r"|(?:Error|Exception|Failure)(?:[:\[(\x1b]|\r?$)|Error (?:in|at|During|->|--|→|┈)|─ Error \("
    r"|[1-9]0* fail|\d (?:flaky|passing)|[\[;][39]1(?:;1)?m"
    r"|\.[A-Za-z]+:(?: ?\d+(?::\d+(?:-\d+)?)?:? |\[\d| line \d|\d+:[A-Z])"  # a finding's place
    r"|[\n \tm](?:\d+\) \S|\d+:\d+  |E(?:   |: |\r?$)|_ [^\s_]|e: (?:file|/))"  # pytest, ESLint, Kotlin
    r"|[A-Z]\d\d\d\d?:? [\[A-Z`]|\] \[\d\]|\| P: |\[[45]\d\d\] |: \[\*\] |, col \d"  # linters' codes
    r"|__ |✖|✗|✘|×|✕|❌|⨯|● |━━ *\r?$|┃ \[| • |❱ |\](?:✅|⚠)|\[-\] |\w ==> |==> X |\[[!E]\]|\^-"
    r"|\*\*\* ?[A-Z\[]|\*\* \(|=> \./|=\] Running |--- [\w-]*[./]|- (?:Captured|failure) |\+ exit |\(re-run"
)
_SIGNS_NEAR_THE_END = (
    r"\.(?:errors|exceptions)\.[A-Z]|(?:Error|Exception)[ )]|, column \d|│ (?:high|crit|mode)|\.ps1:"
    r"|50[234] [A-Z]|\d[acd]\d+(?:,\d+)?\r?$|\?\? |\d packages|` profile"
    # Whole words only: `test_error` and `ErrorCodes.java` fill passing builds.
    r"|(?:[^\w./-]|\dm|\.\.)(?i:errors?|fail(?:s|ed|ing|ures?)?|fatal|exception|assertion|denied|refused"
    r"|timed out|timeout|unable to|cannot|can't|could ?n[o']t|not found|no such|missing|invalid|illegal"
    r"|undefined|unknown|unexpected|unrecognized|abort(?:ed|ing)?|killed|violations?|exceeded|cancell?ed"
    r"|warnings?)(?:[^\w./\n-]|\.[^\w\n]|\.?$)"
)

# These count only where a word starts, which leaves RE2 far less to follow within words.
_VERDICTS = (
    r"ERR[!_]|panicked|(?:error|Fatal|fatal|panic)(?:[:\[(\x1b]|\r?$)|error (?:[A-Z]+[\d:]|•)"
    r"|Failure (?:-|→|\()|(?:Failure|Error)s:(?:\x1b|\r?$| [1-9])|failed(?::| on line)|tests failed"
    r"|Segmentation|core dumped|SIG(?:SEGV|ABRT|BUS|ILL|FPE)|fatal exception|heap out of|No space left"
    r"|The (?:job|runner|(?:self-)?hosted|action|strategy|run was) |Canceling since|No output has"
    r"|Too long with"
)
_TEST_REPORTS = (
    r"session starts|running \d+ test|T E S T S|passed in |Ran \d+ test|test result: |Tests: |stdout ----"
    r"|Testsuite: |Flake[sd]|rspec '?\./|JUnit [JV]|Scenario: |not ok |OK \(\d+ test|failed [A-Z]\w*\."
    r"|[Rr]etrying|[Tt]rying|RERUN|Attempt \d|[Rr]erunning|rerun previous|tries remaining|TIMEOUT in"
    r"|tests found, ex|log after tests|goleak: |logs(?:\r?$|[ :.\x1b])|DATA RACE|definitely lost"
    r"|overflowed its"
)
_FINDINGS = (
    r"diff -|Diff in |[Ww]ould reformat|(?:re|un)?formatted|format violations|style issues|is out of date"
    r"|DL\d\d\d|MD\d\d\d|TS\d\d\d|PMD |Issue: \[|Issues :|[Cc]overage (?:for|threshold|is|check)"
    r"|Vulnerability #|CWE-|should be [`\"]|No release type|Lint for |Un(?:us|list)ed [def]|Line   "
    r"|(?:Style|Layout|Lint|Metrics|Naming)/[A-Z]|unapproved|External link |warnings treated as"
    r"|in strict mode|to -Werror|[Uu]ndefined (?:reference|symbol)|multiple definition|Module not"
)
_CHECKS = (
    r"line \d+\.|Line \d+:\d|Found \d|ESLint: |Confidence: |Severity: |Total: [1-9]|[Vv]ulnerab|unused"
    r"|(?:with|to) warnings|changed, |modified: |Fixing |not up.to.date|out.of.(?:date|sync)|[Uu]ncommitted"
    r"|(?:and|then) commit |dirty|Only in |Untracked|Migrations for |obsolete|deduped|checksum|mismatch"
)
_TROUBLES = (
    r"curl: \(|YN00[1-9]|GraphQL: |HTTP 4|unhealthy|[Oo]ut of memory|[Cc]onnection (?:reset|closed)|ECONN"
    r"|rate limit|SSL certificate|Quota|No (?:solution|matching|module|Rakefile)|is not set|not supplied"
    r"|unbound variable|not recognized|GH_TOKEN|Usage:|USAGE:|Synopsis:|CONFLICT|went wrong|forked VM"
    r"|tests ran|deselected"
)
_SUCCESSES = (
    r"Successfully (?:inst|built)|Bundle comp|triggers for|be restarted|running outdated|BUILD SUCC"
    r"|Build succ|Done in "
)


def _at_words(*cues: str) -> str:
    return rf"(?:[^A-Za-z]|[\d\[][mK])(?:{'|'.join(sorted(alternatives('|'.join(cues))))})"


# A tool's verdict may lie anywhere in a step. Plain words count only near its end, where causes tend to be.
_ANYWHERE = (_VERDICTS, _TEST_REPORTS, _FINDINGS)
ANYWHERE = Pattern(f"{_SIGNS}|{_at_words(*_ANYWHERE)}")
NEAR_THE_END = Pattern(
    f"{_SIGNS}|{_SIGNS_NEAR_THE_END}|{_at_words(*_ANYWHERE, _CHECKS, _TROUBLES, _SUCCESSES)}"
)
