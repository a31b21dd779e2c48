from functools import partial

import pytest

from tests.support.reconciling import watched_pipeline


@pytest.fixture
def watch(tmp_path, monkeypatch):
    return partial(watched_pipeline, folder=tmp_path, monkeypatch=monkeypatch)
