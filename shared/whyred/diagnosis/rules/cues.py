"""What makes a raw line worth cleaning and matching against the rules. Most lines have none of it.

A test checks that every example of a rule that matters has a cue. The end of a step is read in any case.
"""

_WORDS = (
    r"(?i:error|fail|fatal|panic|exception\b|assertion|denied|refused|timed? ?out|unable to|cannot|can't|could ?n[o']t"
    r"|not found|no such|missing|invalid|undefined|unknown|unrecognized|abort|killed|violation|exceeded|cancel)"
)
_SHAPES = (
    r"[a-z]\.[A-Za-z]{1,6}(?:: ?\d+(?::\d+)?:? |:\[\d|: line \d|:\d+:[A-Za-z])"  # a finding's place
    r"|(?:^|[ \tm])(?:\d+\) \S|E(?:   |: |\r?$)|not ok |\d+:\d+  |[A-Z]{1,5}\d{3,4}:? [\[A-Z`]|_{1,} \S+.* _+\b)"
    r"|✖|✗|✘|×|✕|❌|⨯|● |━|\(fail\)|\[-\] |==> |\[!\] |\^-|ERR[!_]|\*\*\*|\*\* \(|-->|\bSIG[A-Z]{3}|curl: \(|MD\d{3}|_not_"
)
_PHRASES = (
    r"test session starts|running \d+ test|T E S T S|tests? from |passed in |Ran \d+ test|test result: |Tests: "
    r"|- Captured |stdout ----|Testsuite: |\d flaky|Flake[sd]|rspec '?\./|UNEXPECTED SUCCESS|=> \./|Time elapsed.*<<<"
    r"|[Rr]etrying|RERUN|[Rr]e-?run|trying again|tries remaining|(?:warning|WARNING|Warning)[:\[,]|warnings"
    r"|diff -|--- \S+[./]|modified: |Fixing |[Rr]eformat|format(?:ted|ting)|style issues|Diff in |not up.to.date"
    r"|out.of.(?:date|sync)|and (?:then )?commit|[Uu]ncommitted|is dirty|[Cc]overage.*(?:not|below)|Severity: |Total: [1-9]"
    r"|Issue: \[|ulnerabilit|should be [`\"]|Unknown word|No release type|\b(?:Style|Layout|Lint|Metrics|Naming)/"
    r"|No (?:space|solution|matching|module|output|[Rr]akefile)|[Oo]ut of memory|[Cc]onnection (?:reset|closed)|\b50[234] [A-Z]"
    r"|rate limit|SSL certificate|is not set|not supplied|unbound variable|not recognized|CONFLICT|went wrong|YN00[^0]"
    r"|Segmentation|core dumped|DATA RACE|The (?:job|runner|self-hosted) |\be: (?:file|/)|TS\d{4}|\[[a-z]+[\]/][\] ]"
)
CUE = "|".join((_WORDS, _SHAPES, _PHRASES))
