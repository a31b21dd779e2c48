"""What makes a raw line worth cleaning and matching against the rules. Most lines have none of it.

Tests check the rules' examples against these. Every byte of a failed step passes through them, and
the smaller their automaton, the faster: so a cue is the rarest fragment of its phrase, and has no `^`
and no counted repeat. It may start with the newline before its line but match no other. A colour code,
which ends in `m`, may stand where a space would.
"""

from whyred.diagnosis.patterns import Pattern

_VERDICTS = (
    r"[^X]FAIL(?:ED|URE|[^\w\n]|$)|ERROR(?:[^\w\n]|$)|ERR[!_]|Failed\b|\[error\]|\(fail\)|\*failed|panicked"
    r"|(?:[Ee]rror|Exception|Failure|[Ff]atal|panic)(?:[:\[(\x1b]|\r?$)|error (?:[A-Z]+[\d:]|•)"
    r"|Error (?:in|at|During|->|--|→|┈)|─ Error \(|Failure (?:-|→|\()|(?:Failure|Error)s:(?:\x1b|\r?$| [1-9])"
    r"| failed(?::| on line)|[1-9]0* fail|tests failed|[\[;][39]1(?:;1)?m"
)
_SHAPES = (
    r"\.[A-Za-z]+:(?: ?\d+(?::\d+(?:-\d+)?)?:? |\[\d| line \d|\d+:[A-Z])"  # a finding's place
    r"|[\n \tm](?:\d+\) \S|\d+:\d+  |E(?:   |: |\r?$)|_ [^\s_]|e: (?:file|/))"  # pytest, ESLint, Kotlin
    r"|[A-Z]\d\d\d\d?:? [\[A-Z`]|(?:DL|MD|TS)\d\d\d|\] \[\d\]|\| P: |\[[45]\d\d\] "
    r"|: \[\*\] "  # linters' codes
    r"|__ |✖|✗|✘|×|✕|❌|⨯|● |━━ *\r?$|┃ \[| • |p\](?:✅|⚠)|\[-\] |\w ==> |==> X |\[[!E]\]|\^-|\*\*\* ?[A-Z\[]"
    r"|\*\* \("
    r"|=> \./"
)
_TEST_REPORTS = (
    r"session starts|running \d+ test|T E S T S|=\] Running |passed in |Ran \d+ test|test result: |Tests: "
    r"|- Captured |stdout ----|Testsuite: |\d flaky|Flake[sd]|rspec '?\./|JUnit [JV]|Scenario: |not ok "
    r"|\d passing|OK \(\d+ test|failed [A-Z]\w*\.|trying|RERUN|Attempt \d|erunning|rerun previous|\(re-run"
    r"|tries remaining"
    r"|TIMEOUT in|tests found, ex|log after tests|goleak: | logs"
)
_FINDINGS = (
    r"diff -|--- [\w-]*[./]|ould reformat|formatted|format violations|style issues|Diff in |- failure "
    r"|, col \d|PMD |Issue: \["
    r"|Issues :|overage (?:for|threshold|is|check)|Vulnerability #|should be [`\"]|No release type|Lint for "
    r"|(?:Style|Layout|Lint|Metrics|Naming)/[A-Z]|Un(?:us|list)ed [def]|Line   |unapproved|External link "
    r"|warnings treated as|in strict mode|to -Werror|ndefined (?:reference|symbol)|multiple definition"
    r"|Module not|No space left|Segmentation|core dumped|DATA RACE|definitely lost|overflowed its"
    r"|fatal exception|CWE-|❱ |heap out of|is out of date|SIG(?:SEGV|ABRT|BUS|ILL|FPE)|\+ exit "
    r"|The (?:job|runner|(?:self-)?hosted|action|strategy|run was) |Canceling since|No output has"
    r"|Too long with"
)
# Whole words only: `test_error` and `ErrorCodes.java` fill passing builds.
_WORDS = (
    r"(?:[^\w./-]|\dm|\.\.)(?i:errors?|fail(?:s|ed|ing|ures?)?|fatal|exception|assertion|denied|refused"
    r"|timed out|timeout|unable to|cannot|can't|could ?n[o']t|not found|no such|missing|invalid|illegal"
    r"|undefined|unknown|unexpected|unrecognized|abort(?:ed|ing)?|killed|violations?|exceeded|cancell?ed"
    r"|warnings?)(?:[^\w./\n-]|\.[^\w\n]|\.?$)"
)
_PHRASES = (
    r"\.(?:errors|exceptions)\.[A-Z]|(?:Error|Exception)[ )]| line \d+\.|, column \d"
    r"|curl: \(|YN00[1-9]"
    r"|ESLint: |tests ran|deselected|Found \d|GraphQL: |HTTP 4|Line \d+:\d|Confidence: |│ (?:high|crit|mode)"
    r"|\.ps1:|unhealthy| unused"
    r"|checksum"
    r"|(?:with|to) warnings| changed, |modified: |Fixing |not up.to.date|out.of.(?:date|sync)"
    r"|(?:and|then) commit "
    r"|ncommitted"
    r"| dirty|Usage:|USAGE:|Synopsis:|ulnerab|Severity: |Total: [1-9]|Migrations for |No (?:solution"
    r"|matching|module|Rakefile)"
    r"|ut of memory|onnection (?:reset|closed)|50[234] [A-Z]|ECONN|rate limit|SSL certificate|is not set"
    r"|not supplied|unbound variable|not recognized|CONFLICT|went wrong|mismatch| obsolete|deduped|GH_TOKEN"
    r"|forked VM|Quota|\d[acd]\d+(?:,\d+)?\r?$|Only in |Untracked|\?\? "
)
_SUCCESSES = (
    r"\d packages|fully (?:inst|built)|Bundle comp|triggers for|be restarted|running outdated|BUILD SUCC"
    r"|Build succ|` profile|Done in "
)

# A tool's verdict may lie anywhere in a step. Plain words count only near its end, where causes tend to be.
ANYWHERE = Pattern("|".join((_VERDICTS, _SHAPES, _TEST_REPORTS, _FINDINGS)))
NEAR_THE_END = Pattern("|".join((ANYWHERE.source, _WORDS, _PHRASES, _SUCCESSES)))
