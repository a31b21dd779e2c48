"""Starts the machine's own Chromium, so that nothing is downloaded and it calls nobody."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-proxy-server",
)
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}


@contextmanager
def chromium():
    chosen = os.environ.get("WHYRED_CHROMIUM")
    with sync_playwright() as playwright:
        candidates = [chosen] if chosen else [*NAMES, playwright.chromium.executable_path]
        if (path := next(filter(None, map(shutil.which, candidates)), None)) is None:
            missing = (
                f"WHYRED_CHROMIUM names {chosen}, which is no program"
                if chosen
                else "Chromium is not on PATH"
            )
            raise RuntimeError(
                f"{missing}. Run tests/install-chromium, set WHYRED_CHROMIUM to its path, "
                "or leave these tests out with -m 'not browser and not deploy'."
            )
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()
