"""What makes a raw line worth cleaning and matching against the rules. Most lines have none of it.

A test checks that every example of a rule that matters has a cue. The end of a step is read in any case.
No cue may match a newline.
"""

from whyred.diagnosis.patterns import Pattern

# Whole words only: `test_error` and `ErrorCodes.java` fill passing builds. A colour code may come first.
_WORDS = (
    r"(?:^|[^\w./-]|\dm|\.\.)(?i:errors?|fail(?:s|ed|ing|ures?)?|fatal|panic(?:ked)?|exception|assertion|denied"
    r"|refused|timed out|unable to|cannot|can't|could ?n[o']t|not found|no such|missing|invalid|illegal|undefined"
    r"|unknown|unexpected|unrecognized|abort(?:ed|ing)?|killed|violations?|exceeded|cancel(?:l?ed|ing))(?:[^\w./\n-]|\.[^\w\n]|\.?$)"
    r"|\.(?:errors|exceptions)\.[A-Z]|[a-z](?:Error|Exception)(?:[: \r\x1b)]|$)|\[(?:[01];)?31(?:;1)?m"
)
_SHAPES = (
    r"[a-z]\.[A-Za-z]{1,6}(?:: ?\d+(?::\d+(?:-\d+)?)?:? |:\[\d|: line \d|:\d+:[A-Za-z]| line \d+\.)"  # a finding's place
    r"|(?:^|[ \tm])(?:\d+\) \S|E(?:   |: |\r?$)|not ok |\d+:\d+  |[A-Z]{1,5}\d{3,4}:? [\[A-Z`]|_+ [^\s_]\S* _|e: (?:file|/))"
    r"|___ |✖|✗|✘|×|✕|❌|⨯|● |━ *\r?$|━━ |┃ \[| • |\[-\] |==> |\[[!E]\]|\^-|ERR[!_]|\*\*\* ?[A-Z\[]|\*\* \(|\bSIG[A-Z]{3}"
    r"|curl: \(|MD\d{3}|TS\d{4}|YN00[1-9]|\] \[\d\]|\| P: |\[[45]\d\d\] |: \[\*\] |_not_[pfr]"
)
_PHRASES = (
    r"test session starts|running \d+ test|T E S T S|=\] Running |passed in |Ran \d+ test|test result: |Tests: "
    r"|- Captured |stdout ----|Testsuite: |\d flaky|Flake[sd]|rspec '?\./|=> \./|JUnit (?:Jupiter|Vintage):|# Scenario"
    r"|[Rr]etrying|RERUN|[Rr]e-?run|trying again|tries remaining|(?:warning|WARNING|Warning)[:\[,]|warnings|\. WARNING"
    r"|diff -|--- \S+[./]|modified: |Fixing |[Rr]eformat|(?:not|ly|be) formatted|style issues|Diff in |not up.to.date"
    r"|out.of.(?:date|sync)|(?:and|then) commit |[Uu]ncommitted|is dirty|[Cc]overage (?:for|threshold|is|check)"
    r"|Issue: \[|Issues :|ulnerab|should be [`\"]|No release type|(?:Style|Layout|Lint|Metrics|Naming)/[A-Z]|Severity: "
    r"|No (?:space|solution|matching|module|output|[Rr]akefile)|[Oo]ut of memory|[Cc]onnection (?:reset|closed)"
    r"|\b50[234] [A-Z]|rate limit|SSL certificate|is not set|not supplied|unbound variable|not recognized|CONFLICT"
    r"|went wrong|Segmentation|core dumped|DATA RACE|The (?:job|runner|self-hosted) |(?:i/o|handshake|[Cc]onnect) timeout"
    r"|Timeout of |TIMEOUT|ECONN|Unused \w+ \(|Line  |Lint for |unapproved|Migrations for |checksum mismatch"
)
CUE = Pattern("|".join((_WORDS, _SHAPES, _PHRASES)))
