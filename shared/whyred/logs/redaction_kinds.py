"""The kinds of credential that are redacted: known by their form, their label, or their place.

Patterns are for RE2, and their only group is the credential. Many also fit prose and code
("Unexpected token: punctuation"), so each kind has a test that the credential must pass.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

_VENDORS_TOKENS = {
    "1Password": r"ops_eyJ[\w=-]{40,}",
    "age": r"AGE-SECRET-KEY-(?:PQ-)?1[0-9A-Z]{20,}",
    "Atlassian": r"AT[AC]TT[\w=-]{24,}|ATBB\w{28,}",
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    "Azure": r"[\w.~-]{3}\dQ~[\w.~-]{30,}|[A-Za-z0-9]+JQQJ9[9DH][A-Za-z0-9]{20,}=*"
    r"|[\w+/]+(?:\+ASt|ACDb|\+ACR|AzCa|AzSe|\+ASb|\+AEh|AzFu)[\w+/]{5,6}=+",
    "Buildkite, CircleCI": r"bk(?:ua|ct|aa|at|pt)_[\w.-]{30,}|CCIP(?:AT|RJ)_\w{30,}",
    "Databricks": r"d(?:api|ose)[0-9a-f]{32}(?:-\d)?",
    "DigitalOcean": r"do[por]_v1_[0-9a-f]{32}\w*",
    "Doppler": r"dp\.(?:pt|st|ct|sa|scim|audit)\.[\w.-]{30,}",
    "Fly, Heroku, Netlify": r"f(?:o1|m[12][ar]?)_[\w+/=-]{40,}|HRKU-[\w-]{30,}|nf[pcou]_\w{30,}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20}\w*|ghs_\d+_[\w.-]{20,}|github_pat_\w{20,}",
    "GitLab": r"gl(?:pat|rt|dt|ptt|cbt|oas|soat|agent|ft|imt)-[\w-]{20}[\w.-]*",
    "Google": r"AIza[\w-]{35}|ya29\.[\w-]{20}[\w.-]*|GOCSPX-[\w-]{20,}",
    "Grafana, New Relic, Dynatrace": r"gl(?:sa|c)_[\w+/=]{30,}|NR(?:AK|II|AA)-[\w-]{24,}"
    r"|dt0[cs]\d\d\.[A-Z0-9.]{40,}",
    "JFrog": r"AKCp[A-Za-z0-9]{50,}|cmVmdGtu[A-Za-z0-9]{40,}",
    "JSON Web Token": r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    "Linear, Figma, Postman": r"lin_(?:api|oauth)_\w{30,}|figd_[\w-]{30,}|PMAK-[0-9a-f-]{40,}",
    "model providers": r"sk-(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|(?:sk|xai|pplx)-[A-Za-z0-9]{32}\w*"
    r"|(?:hf|gsk|r8)_[A-Za-z0-9]{30}\w*",
    "package registries": r"npm_[A-Za-z0-9]{30}\w*|pypi-Ag[\w-]{20,}|rubygems_[0-9a-f]{32}\w*"
    r"|dckr_[po]at_[\w-]{20,}|oy2[a-z0-9]{43}|CLOJARS_[0-9a-f]{40,}",
    "PlanetScale, Supabase": r"pscale_(?:tkn|pw|oauth)_[\w.=-]{30,}|sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,}",
    "Pulumi": r"pul-[0-9a-f]{40}",
    "SendGrid, Telegram": r"SG\.[\w-]{20,}\.[\w-]{20,}|(?:bot)?\d{8,10}:AA[\w-]{33}",
    "Sentry": r"sntry[suai]_[\w+/=]{30,}",
    "Shopify, Square": r"shp(?:at|ss|ca|pa)_[0-9a-f]{32}|sq0(?:atp|csp)-[\w-]{22,}",
    "Slack": r"xox[abcdeoprs][-.][\w.-]{10,}|xapp-\d-[\w-]{10,}",
    "Sonar": r"sq[apu]_[0-9a-f]{40}",
    "Stripe": r"[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}",
    "Tailscale": r"tskey-[a-z]+-[\w-]{20,}",
    "Terraform Cloud, Vault": r"[A-Za-z0-9]+\.atlasv1\.[\w=-]{20,}|hv[sbr]\.[\w-]{24,}",
    "whyred": r"whyred_[a-z0-9-]+_[0-9a-f]{48}",
}
# A colour code or an escape may stand where a word would begin.
_WORD_START = r"(?:\b|\[[0-9;]*m|_|%3[AD]|\\n)"

_SECRET_WORD = r"passw(?:or)?d|passphrase|secret|token|credentials?"
_SECRET_KEY = r"(?:api|access|secret|private|account|signing|encryption|license|master|deploy|auth)[_-]?key"
_SECRET_NAME = rf"(?i:{_SECRET_WORD}|{_SECRET_KEY}|[_;]pwd|_auth|(?:_|store|key)pass)"
# A name like DEPLOY_KEY, TOKEN_PROD or client-key-data, which may as well hold something harmless.
_VAGUE_NAME = (
    rf"(?:(?i:{_SECRET_WORD}|{_SECRET_KEY}|[_.?&-]key)|[a-z]Key)(?:[_.-]?[A-Z0-9]\w*|[_-][\w-]+|s)?"
    r"|(?i:[_-](?:pat|pw|salt|creds?)|\bauth|\bpwd|dockerconfigjson|session_?id)"
)
# Under these, only a value of random capitals, small letters and digits is taken for a secret.
_WEAK_NAME = r"[A-Z][A-Z0-9_]{2,}|\b(?i:key|pass|passcode|pw|login|session|secrets|license)|_assertion"
_QUOTE = r"""(?:\\*["'`]|&quot;|&apos;|&#3[49];)"""
_OPENING_QUOTE = rf"(?:[bur]?{_QUOTE})?"
_IS = rf"(?:{_QUOTE}?\]?[ \t]*(?:=>|:=|[:=]|%3D)[ \t]*{_OPENING_QUOTE})"
_NEXT_ARGUMENT = rf"(?:[ \t]+{_OPENING_QUOTE}|{_QUOTE}(?:, *| ){_OPENING_QUOTE})"  # in a shell, or in a list
_VALUE_ATTRIBUTE = rf"{_QUOTE},? *{_QUOTE}?(?i:value){_IS}"  # <add key="ApiKey" value="...">
_ELEMENT = r"""(?: [\w:]+="[^"\n]*")*(?:>|&gt;)(?:<!\[CDATA\[)?"""
_SETTER = rf"\([bur]?{_QUOTE}"
_VALUE = r"""[^\s"'`,;&<>(){}\[\]\\\x1b]"""
_PASSWORD = r"""([^\s"'$*\[<\\\x1b-][^\s"'<\\\x1b]{2,})"""
_LATER = r"[^\n|;&]*?"  # in the same command
_PASSWORD_OPTIONS = (
    rf"(?:[ '\"]login|sshpass|twine|mongo\w*|-keychain|ipmitool){_LATER}[ '\"]-p(?:=|{_NEXT_ARGUMENT})",
    rf"(?:sqlcmd|security\W+import|\bunzip){_LATER}[ '\"]-P{_NEXT_ARGUMENT}",
    rf"(?:mysql|mariadb)[\w-]*{_LATER}[ '\"]-p{_OPENING_QUOTE}",
    rf"redis-cli{_LATER}[ '\"]-a{_NEXT_ARGUMENT}",
    rf"nuget{_LATER}[ '\"]-(?:k|(?i:apikey)){_NEXT_ARGUMENT}",
    rf"(?i:signtool){_LATER} /p{_NEXT_ARGUMENT}",
    rf"\bcurl\b[^\n]*?[ '\"](?:-u|--user)(?:=|{_NEXT_ARGUMENT})[^\s:]*:",
    rf"openssl{_LATER}[ '\"]pass:",
    r"\bmachine \S+ login \S+ password ",
    r"::add-mask::",
)

_CODE_OR_PATH = re.compile(
    rb"[$*%=:~.-].*|/[a-z]+/.*|[A-Za-z]:/.*|\w+://.*|[A-Za-z_]+(?:[.:/-]+[A-Za-z_]+)*[.:!?]*|[\d.:-]{1,12}"
    rb"|(?:[a-z]+[_.])+[a-z]+\d{0,2}"
    rb"|[\w./-]+\.[a-z]{1,4}(?::\d+)*:?"
)
_NAME_OF_A_TEST = re.compile(rb"(?:\b|::)(?:test_\w*|Test[A-Z]\w*(?:/\w*)?|test[A-Z]\w*)\W*$")
_HARMLESS_NAME = re.compile(
    rb"(?i)(?:cache|stash|primary|restore|public|pub|host|partition|sort|foreign|object|s3|idempotency|project|page)"
    rb"[_.-]?(?:key|token)|(?:id|file|path|dir|ur[il]|name|arn|sha\d*|hash|digest|fingerprint|prefix|type|sum)s?\W*$"
)
_LAST_NAME = re.compile(rb"[\w.-]*(?=\W*(?:(?i:value|[bur]|quot|gt|CDATA)\W+)*$)")
_HASH_OR_REFERENCE = re.compile(rb"^(?:sha\d+[:-]|[$/:])|://|\b[a-z]{4,}-[a-z0-9.]+[-/]")
_WORDS = re.compile(rb"[A-Z][a-z]{3,}|[a-z]{4,}")
_PORT_AND_PATH = re.compile(rb"\d{1,5}(?:[/?#].*)?|[./].*|.*/")


class CredentialKind(NamedTuple):
    pattern: str
    is_credential: Callable[[bytes, bytes, bytes], bool]  # given the text before it, itself, the text after


def _always(before: bytes, value: bytes, after: bytes) -> bool:
    return True


def _is_no_code(before: bytes, value: bytes, after: bytes) -> bool:
    """Under a label that says "secret", anything counts that is not prose, code or a path."""
    if _NAME_OF_A_TEST.search(before):
        return _is_random(value)
    if not _CODE_OR_PATH.fullmatch(value[:200]):
        return True
    if not value.replace(b"-", b"").replace(b"/", b"").isalpha():
        return False
    is_password = re.search(rb"(?i)pass\w*(?:=|\W*[\"'>])$", before) is not None
    capitals = sum(65 <= byte <= 90 for byte in value)
    return is_password or (len(value) >= 16 and capitals * 3 >= len(value))


def _is_random_and_not_harmless(before: bytes, value: bytes, after: bytes) -> bool:
    name = _LAST_NAME.search(before)
    if _NAME_OF_A_TEST.search(before) or (name and _HARMLESS_NAME.search(name[0])):
        return False
    return not _HASH_OR_REFERENCE.search(value) and _is_random(value)


def _is_mixed_and_not_harmless(before: bytes, value: bytes, after: bytes) -> bool:
    return _is_mixed(value) and _is_random_and_not_harmless(before, value, after)


def _is_unknown_vendors_token(before: bytes, value: bytes, after: bytes) -> bool:
    return (
        not value.startswith(b"test")
        and after[:1] not in (b"_", b"(")
        and _is_mixed(value.rpartition(b"_")[2])
    )


def _is_password_in_address(before: bytes, value: bytes, after: bytes) -> bool:
    """Not a port and a path (`host:8443/@shop`), nor an image's tag and digest."""
    if b"/" not in value:
        return not after.startswith(b"@sha256:")
    if any(len(part) >= 16 and _is_mixed(part) for part in value.split(b"/")) and value[-1:] != b"/":
        return True
    return b"." not in before.rpartition(b"://")[2] and not _PORT_AND_PATH.fullmatch(value)


def _is_no_switch(before: bytes, value: bytes, after: bytes) -> bool:
    return value.lower() not in (b"yes", b"true", b"false", b"none", b"null")


def _is_no_port(before: bytes, value: bytes, after: bytes) -> bool:
    return not re.fullmatch(rb"\d{1,5}(?::\d+)?", value)


def _is_mixed(value: bytes) -> bool:
    """Whether it is random in both letter cases. A hash is written in one."""
    rarer_case = min(sum(byte in letters for byte in value) for letters in (range(65, 91), range(97, 123)))
    return rarer_case * 6 >= len(value) and _is_random(value, words=0.35)


def _is_random(value: bytes, words: float = 0.6) -> bool:
    """Whether it keeps changing between capitals, small letters and digits, and is not mostly words."""
    value = value[:200]
    classes = [byte >> 5 for byte in value if chr(byte).isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    return changes * 5 >= len(value) and sum(map(len, _WORDS.findall(value))) < words * len(value)


KNOWN_BY_FORM = (
    CredentialKind(rf"{_WORD_START}({'|'.join(_VENDORS_TOKENS.values())})", _always),
    CredentialKind(
        r"(?m:^|[ \t\"'=:])([a-z]{2,10}_(?:[a-z]{2,8}_)?[A-Za-z0-9]{32,})", _is_unknown_vendors_token
    ),
    CredentialKind(
        r"(LS0tLS1CRUdJTi[\w+/]{0,14}(?:BQUklWQVRF|UFJJVkFURS|IFBSSVZBVE)[\w+/=]*)", _always
    ),  # PEM
)
KNOWN_BY_CONTEXT = (
    # By their place in an address or a header.
    CredentialKind(r"""://[^\s/:@"']*:([^\s/"']+)@""", _is_password_in_address),
    CredentialKind(r"""://[^\s/:@"']*:([^\s"'@]*/[^\s"'@]*)@[\w\[]""", _is_password_in_address),
    CredentialKind(r"https?://([\w-]{20,})@", _always),
    CredentialKind(
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|\.office\.com/webhookb?2?)/([\w/@-]+)",
        _always,
    ),
    CredentialKind(r"[?&;](?i:sig|(?:x-amz-|x-goog-)?signature|x-amz-credential)=([\w%+/=.-]{12,})", _always),
    CredentialKind(
        rf"(?i:authorization)(?:{_IS}|{_NEXT_ARGUMENT})(?i:bearer|basic|token|digest|negotiate|apikey|bot|splunk)"
        r" +([\w.~+/=-]{4,})",
        lambda before, value, _: b":" in before or b"=" in before or _is_random(value),
    ),
    CredentialKind(
        rf"(?:\bBearer:? +{_OPENING_QUOTE}|(?i:authorization){_IS})([\w.~+/=-]{{16,}})", _is_no_code
    ),
    CredentialKind(r"(?i:cookie): *[\w.-]+=([^\s;]{12,})", _is_no_code),
    # By their place in a command.
    CredentialKind(rf"(?:{'|'.join(_PASSWORD_OPTIONS)}){_PASSWORD}", _is_no_port),
    CredentialKind(
        rf"\b(?:echo|printf) +(?:-n +)?{_QUOTE}?{_PASSWORD}{_QUOTE}? *\|[^\n|]*(?:-stdin|--with-token)",
        _always,
    ),
    CredentialKind(rf"(?:cargo|vault) login +({_VALUE}{{16,}})", _is_no_code),
    # By their label.
    CredentialKind(rf"(?:PASSW(?:OR)?D|PASSPHRASE|SECRET|--password)={_QUOTE}?{_PASSWORD}", _is_no_switch),
    CredentialKind(
        r"""(?i:passw(?:or)?d|passphrase)["']? *[:=] *[bu]?["']([^\s"'<>$*{][^\n"'<>]{5,})["']""",
        _is_no_code,
    ),
    CredentialKind(rf"{_SECRET_NAME}(?:{_IS}|{_VALUE_ATTRIBUTE}|{_ELEMENT})({_VALUE}{{6,}})", _is_no_code),
    CredentialKind(rf"[ '\"]--?[\w-]*{_SECRET_NAME}{_NEXT_ARGUMENT}({_VALUE}{{6,}})", _is_no_code),
    CredentialKind(
        rf"(?:{_VAGUE_NAME})(?:{_IS}|{_VALUE_ATTRIBUTE}|{_ELEMENT}|{_SETTER}|{_QUOTE}, *{_OPENING_QUOTE})"
        rf"({_VALUE}{{16,}})",
        _is_random_and_not_harmless,
    ),
    CredentialKind(
        rf"(?:{_SECRET_NAME}|_KEY|--[\w-]*key)(?: is:?)?{_NEXT_ARGUMENT}([\w+/=.~-]{{20,}})",
        _is_random_and_not_harmless,
    ),
    CredentialKind(
        rf"(?:(?:{_WEAK_NAME})(?:{_IS}|{_QUOTE}?: *\[{_QUOTE})|auth=\({_QUOTE}[^\s,]+, *{_QUOTE})"
        r"([\w+/=-]{24,})",
        _is_mixed_and_not_harmless,
    ),
)
