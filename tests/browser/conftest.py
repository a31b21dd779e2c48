import pytest

from tests.browser.chromium import chromium


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started
