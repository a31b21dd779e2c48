"""What makes a raw line worth cleaning and matching against the rules. Most lines have none of it.

Tests check the rules' examples against these. A cue may start with the newline before its line, but
match no other (`^` would slow the automaton down). A colour code may
stand wherever a space would.
"""

from whyred.diagnosis.patterns import Pattern

_LABELS = (
    r"FAIL(?:ED|URE|\b)|ERROR\b|ERR[!_]|(?:Error|Exception|error|Failure|[Ff]atal|panic)(?:[:\[(]|\x1b|\r?$)"
    r"|Error (?:in|at|During|->|--|→|┈|\()|error (?:[A-Z]{1,6}\d|•|[A-Z]+:)|\[error\]|Failed\b|panicked"
    r"|\*failed|[.\w] failed(?::| on line)"
    r"|Failure (?:-|→|\()|Failures:(?:\x1b|\r?$| [1-9])|[1-9] fail|[1-9]0+ fail|\[(?:[01];)?31(?:;1)?m"
)
_SHAPES = (
    r"[a-z]\.[A-Za-z]{1,6}(?:: ?\d+(?::\d+(?:-\d+)?)?:? |:\[\d|: line \d|:\d+:[A-Z])"  # a finding's place
    r"|[\n \tm](?:\d+\) \S|E(?:   |: |\r?$)|not ok |\d+:\d+  |[A-Z]{1,5}\d{3,4}:? [\[A-Z`]|_+ [^\s_]\S* _"
    r"|e: (?:file|/))"
    r"|___ |✖|✗|✘|×|✕|❌|⨯|● |━━ *\r?$|┃ \[| • |\[-\] |==> |\[[!E]\]|\^-|\*\*\* ?[A-Z\[]|\*\* \(|SIG(?:SEGV"
    r"|ABRT|BUS|ILL|FPE)|\(fail\)"
    r"|DL\d{4}|MD\d{3}|TS\d{4}|\] \[\d\]|\| P: |\[[45]\d\d\] |: \[\*\] "
)
_PHRASES = (
    r"test session starts|running \d+ test|T E S T S|=\] Running |passed in |Ran \d+ test|test result: "
    r"|Tests: |tests failed"
    r"|- Captured |stdout ----|Testsuite: |\d flaky|Flake[sd]|rspec '?\./|=> \./|JUnit (?:Jupiter|Vintage):"
    r"|# Scenario"
    r"|[Rr]etrying|RERUN|[Rr]erunning|rerun previous|\(re-run|trying again|tries remaining|TIMEOUT in|PMD "
    r"|diff -|--- \S+[./]|[Ww]ould reformat|(?:not|ly|be) formatted|format violations|style issues|Diff in "
    r"|[Cc]overage (?:for|threshold|is|check)|Issue: \[|Issues :|Vulnerability #|should be [`\"]"
    r"|No release type"
    r"|(?:Style|Layout|Lint|Metrics|Naming)/[A-Z]|Unused \w+ \(|Line   |Lint for |unapproved|External link "
    r"|warnings treated as|in strict mode|to -Werror|\+ exit |Errors:|No space left|Segmentation"
    r"|core dumped|DATA RACE"
    r"|ndefined (?:reference|symbol)|multiple definition|Module not"
    r"|The (?:job|runner|(?:self-)?hosted|action|strategy|run was) |Canceling since|No output has"
    r"|Too long with"
)
# Whole words only: `test_error` and `ErrorCodes.java` fill passing builds.
_WORDS = (
    r"(?:[^\w./-]|\dm|\.\.)(?i:errors?|fail(?:s|ed|ing|ures?)?|fatal|exception|assertion|denied|refused"
    r"|timed out"
    r"|unable to|cannot|can't|could ?n[o']t|not found|no such|missing|invalid|illegal|undefined|unknown"
    r"|unexpected"
    r"|unrecognized|abort(?:ed|ing)?|killed|violations?|exceeded|cancell?ed|warnings?|timeout)(?:[^\w./\n-]"
    r"|\.[^\w\n]|\.?$)"
    r"|\.(?:errors|exceptions)\.[A-Z]|(?:Error|Exception)[ )]| line \d+\.|curl: \(|YN00[1-9]|_not_[pfr]"
    r"|modified: |Fixing |reformatted"
    r"|not up.to.date|out.of.(?:date|sync)|(?:and|then) commit |[Uu]ncommitted| dirty|Usage:|, column \d"
    r"|ulnerab|Severity: "
    r"|Total: [1-9]|Migrations for "
    r"|No (?:solution|matching|module|[Rr]akefile)|[Oo]ut of memory|[Cc]onnection (?:reset|closed)"
    r"|50[234] [A-Z]|ECONN"
    r"|rate limit|SSL certificate|is not set|not supplied|unbound variable|not recognized|CONFLICT"
    r"|went wrong|mismatch"
)

# A tool's verdict may lie anywhere in a step. Plain words count only near its end, where causes tend to be.
ANYWHERE = Pattern(f"{_LABELS}|{_SHAPES}|{_PHRASES}")
NEAR_THE_END = Pattern(f"{ANYWHERE.source}|{_WORDS}")
