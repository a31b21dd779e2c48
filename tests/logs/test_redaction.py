import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyred.diagnosis.engine import diagnose
from whyred.logs import redaction
from whyred.logs.redaction import plain_text, redact, redact_stream

BODY = "a1B2" * 9
TOKENS = [
    *(
        prefix + BODY
        for prefix in ("ghp_", "ghs_", "github_pat_", "npm_", "pypi-Ag", "xoxb-", "glpat-", "sk_live_")
    ),
    "AKIA" + "A1B2" * 4,
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    f"ghs_123_eyJ{BODY}.{BODY}.{BODY}",
    "whyred_ci_" + "0f" * 24,
]
KEY_KIND = "RSA PRIVATE " + "KEY-----"


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
@pytest.mark.parametrize("around", ["got {} here", "{}", "\x1b[31m{}\x1b[0m", '{{"a":"{}"}}'])
def test_tokens_are_removed_and_their_surroundings_kept(token, around):
    assert redact(around.format(token)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "line",
    [
        "cloning https://ci:{}@example.com/shop.git",
        "postgres://shop:{}@db:5432/shop",
        "Authorization: Bearer {}",
        "> authorization: Basic {}",
        "export DEPLOY_TOKEN={}",
        "AWS_SECRET_ACCESS_KEY: {}",
        '{{"client_secret": "{}", "a": 1}}',
        "//example.com/:_authToken={}",
        "login --password {} --yes",
        "curl -sS -u ci:{} https://example.com",
        "GET /blob?sv=1&sig={}&se=2",
        "https://hooks.slack.com/services/{}",
    ],
)
def test_values_in_the_place_of_a_secret_are_removed(line):
    assert redact(line.format(BODY)) == line.format("[redacted]")


def test_a_password_of_plain_letters_is_removed():
    assert (
        redact("DB_PASSWORD=swordfish password='swordfish'") == "DB_PASSWORD=[redacted] password='[redacted]'"
    )


@pytest.mark.parametrize(
    "line",
    [
        "SyntaxError: Unexpected token: punctuation",
        "Input required and not supplied: token",
        "GITHUB_TOKEN: ***",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "    self.password = form.cleaned_password",
        "    token = read_token2(stream)",
        "    password: Optional[str] = None",
        "FAILED tests/test_token.py::test_secret - assert 3 == 4",
        "error[E0433]: failed to resolve Token::Identifier2",
        "persist-credentials: false",
        "could not read Password: terminal prompts disabled",
        "https://example.com:8443/@shop/cart@1.0.0",
        "commit 9f8e7d6c5b4a39281706f5e4d3c2b1a098765432",
    ],
)
def test_ordinary_lines_are_left_alone(line):
    assert redact(line) == line


@pytest.mark.parametrize("prefix", ["", "2026-01-02T03:04:05.1234567Z "])
def test_a_private_key_goes_and_its_lines_stay(prefix):
    def log(*key):
        return "".join(
            f"{prefix}{line}\n" for line in (f"-----BEGIN {KEY_KIND}", *key, f"-----END {KEY_KIND}", BODY)
        )

    assert redact(log(BODY, BODY, "Qw==")) == log(*["[redacted]"] * 3)


def test_a_key_on_one_line_goes():
    assert BODY not in redact(f'"-----BEGIN {KEY_KIND}\\n{BODY}\\n-----END {KEY_KIND}"')


@pytest.mark.parametrize("short", ["Zq7xK2ab==", "Zq7xK2a", "MIIEZq7xK2mPw9Zq7xK2mPw9", "ab=="])
@pytest.mark.parametrize(
    "key",
    [
        "\n{body}\n{short}\n{end}",
        "\n{body}\n{short}{end}",
        "\n{short}\n{short}\n{short}",
        '\\n" +\n"{body}\\n" +\n"{short}\\n" +\n"{end}"',
        "\\n{short}",
        "\\r\\n{short}\\r\\n{end}",
        "\\\\n{body}\\\\n{short}\\\\n{end}",
        " {short} {end}",
        "{short}{end}",
    ],
)
def test_a_short_piece_of_a_key_goes(key, short):
    text = f"-----BEGIN {KEY_KIND}" + key.format(body=BODY, short=short, end=f"-----END {KEY_KIND}")

    assert short not in redact(text)
    assert redact(text).count("\n") == text.count("\n")


def test_a_keys_last_line_stays_out_of_an_excerpt_that_begins_below_its_header():
    key = [f"-----BEGIN {KEY_KIND}", *["a1B2" * 16] * 50, "Zq7xK2ab==", f"-----END {KEY_KIND}"]

    (failure,) = diagnose("\n".join([*key, "ValueError: could not load key"]).encode()).failures

    assert set(failure.excerpt_lines[:-2]) == {"[redacted]"}


@pytest.mark.parametrize("after", [" but got nothing", "\\nValueError: no key", " (PEM)", "\nexit code 127"])
def test_words_after_a_keys_header_stay(after):
    text = f"expected -----BEGIN {KEY_KIND}{after}"

    assert redact(text) == text


def test_a_mention_of_a_key_does_not_swallow_the_error_after_it():
    text = f"expected -----BEGIN {KEY_KIND}\nValueError: could not deserialize ExtraordinarilyLongName\n"

    assert redact(text) == text


@given(
    st.lists(st.sampled_from([*TOKENS, " ", "\n", "error", f"-----BEGIN {KEY_KIND}\n{BODY}\n", "é"])),
    st.integers(1, 50),
)
def test_a_stream_is_redacted_like_the_whole_text_wherever_it_is_cut(parts, size):
    data = " ".join(parts).encode()

    streamed = b"".join(redact_stream(data[n : n + size] for n in range(0, len(data), size)))

    assert streamed.decode() == redact(data.decode())
    assert streamed.count(b"\n") == data.count(b"\n")


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_no_credential_is_parted_at_a_blocks_border(monkeypatch, separator):
    monkeypatch.setattr(redaction, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(redaction, "_OVERLAP_BYTES", 100)
    text = "".join(f"{'x' * (n % 37)} {TOKENS[0]} API_KEY={BODY}{separator}" for n in range(500))

    pieces = list(redact_stream([text.encode()]))

    assert max(map(len, pieces)) < 2100
    assert b"".join(pieces).decode() == text.replace(TOKENS[0], "[redacted]").replace(BODY, "[redacted]")


def test_plain_text_keeps_only_text_newlines_and_tabs():
    hostile = f"a\x1b[31m\tb\x1b]8;;https://example.com\x07\u202e\x00\r\nghp_\x1b[0m{BODY}"

    assert plain_text(hostile) == "a\tb\n[redacted]"


def test_plain_text_cuts_after_redacting():
    assert plain_text(f"see {TOKENS[0]} now", 12) == "see [redact…"
