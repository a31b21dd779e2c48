"""The features that a line has by its own words and colour."""

from functools import cache, lru_cache

from whyred.diagnosis.patterns import Matcher, alternatives, numbered_set
from whyred.diagnosis.prefilter import Prefilter
from whyred.diagnosis.ranking.features import Feature
from whyred.logs.lines import LogLine

_MAX_CHARACTERS = 300
_FAILED = r"errors?|fail(?:s|ed|ure|ures|ing)?|fatal|exception|abort(?:ed|ing)?|crash(?:ed)?|panic(?:ked)?"
_WRONG = (
    r"cannot|can't|could ?n[o']t|unable to|no such|doesn't|didn't|(?:does|did) not|invalid|illegal|unused"
    r"|not (?:be )?(?:found|allowed|permitted|supported|defined|match|exist|installed|available|valid|set"
    r"|ready|used|covered|approved|recogni[sz]ed)|undocumented|disallowed|missing|undefined|unknown"
    r"|unexpected|unsupported|unresolved|unrecogni[sz]ed|unmatched|denied|refused|refusing|rejected|forbidden"
    r"|mismatch|timed out|exceed(?:s|ed)|violat\w+|conflicts?|duplicate|broken|incorrect|wrong|lacks|stale"
    r"|regression|incompatible|malformed|too (?:long|many|large|big|old)|unsorted|untracked|circular"
    r"|unhealthy|insufficient|unformatted|deadlock|already exists|expired|corrupt\w*|vulnerabilit\w+"
    r"|no \w+(?: \w+){0,2} found"
)
_CROSS = r"(?:✖|✗|✘|×|✕|❌|⨯|🚫|⛔|🛑|🚨|💥)"
_PLACE = r"^(?:[\w-]+: )?(?:[A-Za-z]:)?[\w./\\@+-]*[\w-]\.[A-Za-z]\w*(?::|\(| line |, line )\d+\S* *\S"
_WORK = r"(?:command|script|task|process|step|job|build|target|recipe|hook|compil\w+|execution|sub-?process)"

_PATTERNS = {
    Feature.ERROR_LABEL: (
        r"^(?:[\w./:-]+:? |\[[^\]]*\]:? ?|\W+){0,3}(?i:error|fatal|fail(?:ed|ure)?|critical|err|panic)"
        r"(?: ?\[[^\]]*\]| \w*\d+)?(?:[:!\]]| +-| +[A-Z])|^E: |level=(?:error|fatal)|: (?:ERROR|FATAL"
        r"|error): "
        r"|^\W*(?:ERROR|FATAL|FAIL(?:ED)?) "
    ),
    Feature.CROSS: rf"^(?:\S+ )?{_CROSS}|^x \w",
    Feature.SAYS_FAILED: rf"(?i)(?:^|[\s(\[:*])(?:{_FAILED})(?:$|[\s:,!)\]*]|\.(?:$| |\.))",
    Feature.SAYS_WHAT: rf"(?i)\b(?:{_WRONG})(?:$|[\s:,.!';)])",
    Feature.REQUIREMENT: (
        r"(?i)\b(?:must|should|requires?|required|expect(?:ed|ing)|needs?|(?:is|are|was|were|do|has|have) not"
        r"|differs?|out of date|outdated|without|never|only)\b"
    ),
    Feature.ERROR_NAME: (
        r"^\[[A-Z][a-z]+(?:[A-Z][a-z]+){2,}\] |[a-z](?:Error|Exception)(?: \[\w+\])?[:\]] "
        r"|\bE(?:NO|ACC|PERM|EXIST|INV|BUSY|ADDR|ISDIR|MFILE|PIPE)[A-Z]*:|\bERR_[A-Z_]+\b|SQLSTATE"
        r"|(?i:status|HTTP|code)\W{1,3}[45]\d\d\b"
    ),
    Feature.PLACE: rf"{_PLACE}|^\d+:\d+\s+\S|^[\w./\\-]+\.\w+:? +\[?[A-Z]{{1,5}}\d{{2,4}}\b",
    Feature.NAMES_SOMETHING: r"""\s['"`][^\s'"`]+['"`]|\w/[\w-]+\.[a-z]{1,4}\b|\bline \d""",
    Feature.BARE_VERDICT: r"(?i)^(?:\S+ ){0,5}(?:failed|failure|summary|occurred|went wrong)\W*$",
    Feature.PASSES_IT_ON: (
        rf"(?i)\b{_WORK}s?(?: \S+){{0,2}} (?:has )?failed(?:\W*$| to (?:execute|run|complete)| in \d"
        rf"| with \S+ ?\S*$"
        rf"| \(|: \S+ -)|\b(?:error|failed) (?:to run|(?:while )?(?:running|executing|compiling))\b[^:]*$"
        r"|\bexit(?:ed)?(?: with)?(?: code| status)?:? \d+\W*$|\bcommand failed: "
        rf"|\b{_WORK}(?: \S+)? (?:did not succeed|was (?:not successful|unsuccessful))"
        r"|\breturned (?:\w+ ){1,3}\d+\W*$"
    ),
    Feature.GAVE_UP: (
        r"(?i)too many (?:retries|attempts)|giving up|gave up|(?:retries|attempts) (?:exhausted|reached)"
        r"|max(?:imum)? (?:\w+ ){0,2}(?:retries|attempts)(?: \w+)?\W*$|all (?:\d+ )?(?:retries|attempts)"
        r"|^\W*(?:error:? )?failed after \d+ (?:retries|attempts|tries)\W*$"
    ),
    Feature.COUNTS: (
        r"(?i)(?:^|[\s(])[1-9]\d* (?:[\w()]+ )?(?:errors?|fail\w*|problems?|issues?|violations?|findings?)\b"
        r"| [1-9]\d* (?:un[a-z]+ed|missing|invalid|broken) \w+\W*$"
        r"|\b(?:errors|failures|failed)(?::|=) *\d+(?:$|[\s,])"
        r"|\b(?:one or more|at least one|some) (?:\w+ )?(?:files?|checks?|\w+s)\b"
    ),
    Feature.POINTS_BACK: (
        r"(?i)(?:check|validation|verification|analysis)s? (?:has |have )?failed\W*$"
        r"|(?:problems|issues) (?:found|detected)(?: ->|\W*$)"
        r"|\b(?:see|check|review) (?:the )?(?:\w+ )?(?:logs?|above|below|output|report)\b"
    ),
    Feature.HEADING: r"^(?:\S+ ){0,9}\S*[\w)]:$|^(?:#+|=+) .*[^.]$",
    Feature.ALL_IS_WELL: (
        r"(?i)\b(?:0|no|without|zero) (?:\w+ )?(?:errors?|fail\w*|issues|problems|violations|vulnerab\w+)"
        r"|[,;-] (?:skipping|ignoring|continuing)\W*$|\b(?:no|0) (?:un[a-z]+ed|missing|invalid|broken)"
        r"|\b(?:errors?|fail\w*)(?::|=) *(?:0|false|none|null)(?:$|[,;)}]| +\w+[:=]| *\|)"
    ),
    Feature.SUCCESS: (
        r"(?i)\b(?:success(?:ful(?:ly)?)?|succeeded|passed|as expected|expected error|non.blocking|optional"
        r"|ignor(?:ed|ing)|skipp(?:ed|ing)|continuing|instead\W*$)\b"
    ),
    Feature.PROGRESS: (
        r"^\W*(?:(?:[A-MO-Z][a-z]|[a-z][a-z])[a-z]*(?:[^s]|[^s]s|[^i]ss)ing |(?i:done|finished|checked"
        r"|completed?|ran|all)\b)"
        r"|(?i:\b(?:ok|ready|done|complete)|\d ?m?s)\)?\.?$|\.\.\.$|^> \S+@|^(?:real|user|sys)\s"
    ),
    Feature.WARNING: (
        r"^(?:\S+ ){0,3}\W?(?i:warn(?:ing)?|info|debug|notice|note|trace)\b|(?i:deprecat)|[a-z]Warning: "
        r"|^[IW]\d{4} \d\d:|level=(?:info|debug|warn)|^⚠|[\[:]WARN(?:ING)?[\]:]"
    ),
    Feature.LOGGED: (
        r"^\W?(?:\d{4}[-/]\d\d|\d\d:\d\d|[A-Z]\d{4} )"
        r"|^(?:\S+ ){0,4}\W?(?:WARN(?:ING)?|INFO|DEBUG)\b"
    ),
    Feature.ADVICE: (
        r"(?i)^\W*(?:see|fix|to fix|(?:re-?)?run|for (?:more|details|help|further|full)"
        r"|if |you (?:can|may|might)"
        r"|try|use|hint|tip|consider|make sure|ensure|did you|to (?:see|reproduce|rerun|debug)|learn more"
        r"|more info|usage:|read more|visit|please)(?:\b| )|^\W*to [a-z]+ .*, |^💡|complete log of this run"
    ),
    Feature.PROSE: r"(?i)\b(?:we|you)(?:'\w+)? ",
    Feature.ARTIFACT: (
        r"\.(?:png|jpe?g|webm|mp4|xcresult)\b"
        r"|(?i:report|saved|written|attachment|trace|logs?|results?)\b.*\.(?:html|zip|log|xml|json|txt)\W*$"
    ),
    Feature.SIDE_JOB: (
        r"(?i)^\W*(?:\w+: )?(?:failed|unable|could not) (?:to )?(?:\w+ and )?(?:upload|send|report|save|cache"
        r"|restore|remove|delete|clean|stop|kill)|^\W*(?:removing|stopping|cleaning|deleting|pruning) "
        r"|\btelemetry\b|\bcache (?:was|could|is) not"
        r"|\bnot (?:upload|sav|cach|report)ing\b"
    ),
    # Scripts ask whether a server is up or a commit is tagged, and go on whatever the answer.
    Feature.PROBE: (
        r"^curl: \((?:7|52|56)\) (?:.*(?:localhost|127\.0\.0\.1)|Empty reply|Recv failure)"
        r"|^fatal: (?:no tag exactly|No names found|No tags can describe|ref HEAD is not a symbolic)"
    ),
    Feature.CODE: (
        r"""[{;(\[,]$|^["'{}<]|^\|.*\|$|^[\w.-]+=\S*$|^(?://|/\*|\* @)|^[A-Z]*_[A-Z_]+: """
        r"""|\s--[a-z-]+[ =].*\s--[a-z]"""
        r"|^(?:\S+ +> )?\d+ ?\| |^-{1,2}[a-z][\w-]*(?:,|  )|\w \{ \w+: |^[-dl][rwx-]{9}"
    ),
    Feature.ONE_WORD: r"^\S+$",
}
_FEATURES = tuple(_PATTERNS)
_LEVELS = {
    "annotated": Feature.ANNOTATED,
    "error": Feature.ERROR_LEVEL,
    "red": Feature.RED,
    "warning": Feature.WARNING,
}


def wording(line: LogLine) -> frozenset[Feature]:
    return _wording_of(line.body[:_MAX_CHARACTERS], line.level)


@cache
def complaints_prefilter() -> Prefilter:
    """Finds the lines that may read as errors, whether or not a rule knows them."""
    return Prefilter([f"(?i){_FAILED}|{_WRONG}", _CROSS, r"ERR!|\[err\]|\w\.[a-z]+:\d+: \S"])


@lru_cache(maxsize=2048)  # logs repeat themselves
def _wording_of(body: str, level: str) -> frozenset[Feature]:
    data = body.encode()
    found = {_FEATURES[positions[n]] for match, positions in _sets() for n in match(data) or ()}
    if level in _LEVELS:
        found.add(_LEVELS[level])
    return frozenset(found)


@cache
def _sets() -> list[tuple[Matcher, list[int]]]:
    """One automaton for both a line's start and its phrases would need a state for each combination."""
    groups: dict[tuple[bool, bool], list[tuple[str, int]]] = {}
    for n, source in enumerate(_PATTERNS.values()):
        for one in alternatives(source):
            groups.setdefault((one.startswith(("^", "(?i:^")), one.startswith("(?i")), []).append((one, n))
    return [numbered_set(group, at_start=at_start) for (at_start, _), group in groups.items()]
