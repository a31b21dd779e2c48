"""Links, sessions and tokens, as plain values."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.history import START
from whyred.errors import BadInput, WhyredError
from whyred.logs.redaction import redact
from whyred.oncall import access
from whyred.oncall.access import Tokens, TokenScope

KEY = "k" * 64


def ticket_for(user="dev-1"):
    return access.sign_in_link("https://ci.example.com/", KEY, user, START).partition("/sign-in?ticket=")[2]


@given(st.text(min_size=1, max_size=100))
def test_a_link_names_its_user_whatever_they_are_called(user):
    assert access.user_of_ticket(ticket_for(user), KEY, START) == user


def test_a_link_works_for_ten_minutes():
    assert access.user_of_ticket(ticket_for(), KEY, START + timedelta(minutes=9, seconds=59)) == "dev-1"
    assert access.user_of_ticket(ticket_for(), KEY, START + timedelta(minutes=10)) is None


def test_changing_any_character_voids_a_link():
    ticket = ticket_for()
    for index, character in enumerate(ticket):
        changed = ticket[:index] + ("2" if character == "1" else "1") + ticket[index + 1 :]
        assert access.user_of_ticket(changed, KEY, START) is None


@given(st.text())
def test_arbitrary_text_is_no_link_and_no_error(text):
    assert access.user_of_ticket(text, KEY, START) is None


def test_links_and_sessions_cannot_stand_in_for_each_other():
    assert access.user_of_ticket(access.start_session(KEY, "dev-1", START), KEY, START) is None
    assert access.user_of_session(ticket_for(), KEY, START) is None


def test_an_empty_key_neither_signs_nor_verifies():
    with pytest.raises(access.NoSessionKey):
        access.sign_in_link("https://ci.example.com", "", "dev-1", START)
    with pytest.raises(access.NoSessionKey):
        access.user_of_ticket(ticket_for(), "", START)


def test_only_a_tokens_hash_is_stored(blank):
    tokens = Tokens(blank.table, blank.clock)
    token = tokens.create("CI", TokenScope.QUARANTINE, by="dev-1")
    assert tokens.check(token).name == "ci"
    assert token[-48:] not in repr(blank.table.query("tokens"))
    assert tokens.check(token[:-48] + "0" * 48) is None


def test_a_token_printed_in_a_log_is_redacted(blank):
    token = Tokens(blank.table, blank.clock).create("ci-linux", TokenScope.QUARANTINE, by="dev-1")
    assert token[-48:] not in redact(f"fetching the list with {token} failed")


def test_a_name_in_use_is_refused_and_its_token_goes_on_working(blank):
    tokens = Tokens(blank.table, blank.clock)
    token = tokens.create("ci", TokenScope.QUARANTINE, by="dev-1")
    with pytest.raises(WhyredError, match="already a token named 'ci'"):
        tokens.create("ci", TokenScope.READ, by="dev-2")
    assert tokens.check(token).scope is TokenScope.QUARANTINE


@pytest.mark.parametrize("name", ["", "two words", "under_score", "-dash", "x" * 41, "ci\n"])
def test_a_bad_name_is_refused(blank, name):
    with pytest.raises(BadInput, match="1 to 40 letters"):
        Tokens(blank.table, blank.clock).create(name, TokenScope.READ, by="dev-1")
