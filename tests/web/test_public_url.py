import sqlalchemy as sa

from benchyard.db.tables.notifications import Destination
from tests.alerts.yard import sqlite_only


@sqlite_only
def test_links_for_others_use_the_public_address(app, api, pages, sessions):
    app.state.settings.public_url = "https://bench.example/"
    invitation = api.post("/invitations", json={"name": "Ann"}).json()
    assert invitation["url"].startswith("https://bench.example/invitation?code=")
    shown = pages.post("/tokens", data={"name": "join", "role": "node"}).text
    assert "BENCHYARD_URL=https://bench.example " in shown
    api.post("/notifications", json={"url": "http://127.0.0.1:0/"}).raise_for_status()
    with sessions() as session:
        assert session.scalar(sa.select(Destination.site)) == "https://bench.example"
