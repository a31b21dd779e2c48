import json
from datetime import UTC, datetime

import pytest

from tests.support.history import History, write_recording
from whyred.errors import BadInput
from whyred_cli.recording import Delivery, Recording, deliveries

ROW = {"at": "2026-03-02T09:00:00Z", "guid": "a", "event": "ping", "payload": {"zen": "naïve"}}


def recording_of(folder, *lines, encoding="utf-8", end="\n"):
    text = "".join(
        (line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)) + end for line in lines
    )
    (folder / "deliveries.jsonl").write_bytes(text.encode(encoding))
    return Recording.open(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_ordinary_files_read_like_clean_ones(tmp_path, encoding, end):
    (tmp_path / "recording.json").write_text('{"version": 1, "writers": ["ada"]}', encoding=encoding)
    recording = recording_of(tmp_path, ROW, "", encoding=encoding, end=end)
    assert recording.deliveries == [
        Delivery(datetime(2026, 3, 2, 9, tzinfo=UTC), "a", "ping", {"zen": "naïve"})
    ]
    assert recording.writers == {"ada"}


def test_deliveries_are_ordered_by_time_and_then_by_line(tmp_path):
    times = {"c": "2026-03-02T09:00:01", "b": "2026-03-02T10:00:00+01:00", "a": "2026-03-02T09:00:00Z"}
    recording = recording_of(tmp_path, *({**ROW, "guid": guid, "at": at} for guid, at in times.items()))
    assert [delivery.guid for delivery in recording.deliveries] == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"at": ', "not JSON"),
        (f"{json.dumps(ROW)},{json.dumps(ROW)}", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ([], "expected an object"),
        ({**ROW, "at": "yesterday"}, "`at` must be a time"),
        ({**ROW, "at": "9999-12-31T23:59:59-10:00"}, "`at` must be a time"),
        ({**ROW, "payload": []}, "`payload` must be an object"),
        ({"at": ROW["at"]}, "`guid` is missing"),
        ({**ROW, "lost": "yes"}, "`lost` must be true or false"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(BadInput, match=f"deliveries.jsonl, line 302: {message}"):
        recording_of(tmp_path, *[ROW] * 300, "", line, ROW)


def test_an_overlong_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(deliveries, "MAX_LINE_CHARACTERS", 50)
    with pytest.raises(BadInput, match="line 1: longer than any webhook"):
        recording_of(tmp_path, ROW)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2}', "version 2 is newer"),
        ('{"version": "1"}', "whole number"),
        ('{"writers": "ada"}', "list of logins"),
        ("[]", "expected an object"),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, text, message):
    (tmp_path / "recording.json").write_text(text)
    with pytest.raises(BadInput, match=f"recording.json: .*{message}"):
        recording_of(tmp_path, ROW)


def test_what_is_no_recording_says_so(tmp_path):
    with pytest.raises(BadInput, match="is not a folder"):
        Recording.open(tmp_path / "missing")
    with pytest.raises(BadInput, match="has no deliveries"):
        Recording.open(tmp_path)


def test_several_repositories_keep_their_pulls_and_files_apart(tmp_path):
    histories = History(1), History(2, repository="acme/gears")
    for history in histories:
        history.push()
        history.pull_request(1, title=history.name)
        history.file("CODEOWNERS", history.name)
    recording = Recording.open(write_recording(tmp_path, *histories))
    assert list(recording.repositories) == ["acme/widgets", "acme/gears"]
    for name in recording.repositories:
        assert recording.pulls(name)[1]["title"] == recording.content(name, "CODEOWNERS").read_text() == name


@pytest.mark.parametrize("subject", ["workflow_job", "workflow_run"])
@pytest.mark.parametrize("spelling", ["12", 12.0])
def test_an_id_that_would_name_no_file_is_refused(tmp_path, subject, spelling):
    row = {
        "at": "2026-03-02T09:00:00Z",
        "guid": "a",
        "event": subject,
        "payload": {subject: {"id": spelling}},
    }
    (tmp_path / "deliveries.jsonl").write_text(json.dumps(row))
    with pytest.raises(BadInput, match=f"line 1: `{subject}.id` must be a whole number"):
        Recording.open(tmp_path)
