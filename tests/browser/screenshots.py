"""Makes the pictures in docs/images from the demo's history: python -m tests.browser.screenshots"""

from pathlib import Path

from tests.browser.chromium import chromium
from whyred.oncall import access
from whyred_cli.browse import keep_slack_messages
from whyred_cli.host.http import serve_dashboard
from whyred_cli.replay import open_replay

ROOT = Path(__file__).parents[2]
# File, the link that leads there, theme, and the element at whose foot the picture ends.
PICTURES = (
    ("dashboard.png", "Status", "light", "article"),
    ("incident.png", "Details", "light", "#suspects"),
    ("grid.png", "Grid", "dark", ".causes"),
)
WIDTH, MARGIN = 1000, 18


def main():
    with open_replay(ROOT / "events" / "demo") as session:
        keep_slack_messages(session.run())
        key = access.session_key(session.services.secrets)
        with serve_dashboard(session.services) as server, chromium() as browser:
            page = browser.new_page(viewport={"width": WIDTH, "height": 1400})
            page.goto(access.sign_in_link(server.url, key, "on-call", session.clock()))
            for name, tab, theme, last in PICTURES:
                page.emulate_media(color_scheme=theme)
                page.get_by_role("link", name=tab, exact=True).first.click()
                page.wait_for_load_state()
                box = page.locator(last).last.bounding_box()
                clip = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + MARGIN}
                page.screenshot(path=ROOT / "docs" / "images" / name, clip=clip)


if __name__ == "__main__":
    main()
