import base64
import hashlib
import hmac
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
import sqlalchemy as sa

from benchyard.alerts.notifications.dispatch import MAX_ATTEMPTS, send_due
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Analysis
from benchyard.db.tables.notifications import Delivery
from tests.alerts.yard import sqlite_only


@pytest.fixture
def webhook(api, receiver):
    return api.post("/webhooks", json={"url": receiver.url}).json()


def deliveries(api):
    return api.get("/webhooks/1/deliveries").json()["items"]


def slow_down_in_ci(yard, names=("sort",)):
    yard.post([1] * 10, names)
    yard.post([2] * 7, names)
    yard.analyse()


def test_a_confirmed_alert_is_sent_once_and_signed(yard, node, receiver, webhook, sessions):
    yard.regress(node, kernels=["copy", "triad"])
    yard.send()
    [(headers, body)] = receiver.received
    key = base64.b64decode(webhook["secret"].removeprefix("whsec_"))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body}".encode()
    expected = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{expected}"
    message = json.loads(body)
    assert (message["type"], message["url"]) == ("alert.confirmed", "http://testserver/alerts/1")
    assert message["alert"]["counts"]["confirmed"] == 2

    with sessions() as session:  # Even analysing everything again sends no second notification.
        session.execute(sa.update(Analysis).values(revision=-1))
        session.commit()
    yard.triage(state="open")
    yard.analyse()
    yard.send()
    assert len(receiver.received) == 1


def test_retries_keep_their_id_and_body_and_wait_their_time(yard, api, receiver, webhook, sessions):
    receiver.statuses = [500, 307]
    slow_down_in_ci(yard)
    yard.send()
    with sessions() as session:
        send_due(session)
    [delivery] = deliveries(api)
    assert (delivery["state"], delivery["attempts"]) == ("pending", 1)
    assert "HTTP 500" in delivery["error"]
    yard.triage(state="acknowledged")
    for _ in range(3):
        yard.send()
    assert len(receiver.received) == 3
    assert len({(headers["webhook-id"], body) for headers, body in receiver.received}) == 1
    assert deliveries(api)[0]["state"] == "delivered"


@sqlite_only
def test_a_delivery_is_given_up_and_can_be_retried(yard, api, receiver, webhook, sessions):
    receiver.statuses = [503]
    api.post("/webhooks/1/test")
    with sessions() as session:
        update_where(session, Delivery, attempts=MAX_ATTEMPTS - 1)
        session.commit()
    yard.send()
    assert deliveries(api)[0]["state"] == "failed"
    assert api.post("/webhooks/1/deliveries/1/retry").status_code == 202
    yard.send()
    assert deliveries(api)[0]["state"] == "delivered"
    assert api.post("/webhooks/1/deliveries/1/retry").status_code == 409


@sqlite_only
def test_a_receiver_that_trickles_its_reply_is_given_up_in_time(yard, api, monkeypatch):
    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            for byte in b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n":
                connection.send(bytes([byte]))
                time.sleep(0.05)

    monkeypatch.setattr("benchyard.alerts.notifications.sending.webhook._TIMEOUT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        pool.submit(trickle)
        api.post("/webhooks", json={"url": f"http://127.0.0.1:{listener.getsockname()[1]}"})
        api.post("/webhooks/1/test")
        yard.send()
    [delivery] = deliveries(api)
    assert (delivery["state"], delivery["error"]) == ("pending", "No answer within 0.3 s.")


def test_several_servers_send_a_delivery_once(api, receiver, webhook, sessions):
    def turn(_):
        with sessions() as session:
            send_due(session)

    for _ in range(3):
        api.post("/webhooks/1/test")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(turn, range(4)))
    assert sorted(headers["webhook-id"] for headers, _ in receiver.received) == sorted(
        delivery["uid"] for delivery in deliveries(api)
    )


@sqlite_only
def test_a_year_of_history_raises_alerts_and_sends_nothing(yard, api, webhook):
    yard.clock = now() - timedelta(days=365)
    for seconds, days in ((1, 100), (2, 200), (3, 64)):
        yard.post([seconds] * days, apart=timedelta(days=1))
        yard.analyse()
    assert (yard.states(), deliveries(api)) == (["confirmed"] * 2, [])
    yard.clock = now() - timedelta(hours=1)
    yard.post([3] * 10)
    yard.analyse()
    assert deliveries(api) == []


def import_file(api, text, **stated):
    files = {"files": ("bench.txt", text)}
    reply = api.post("/imports", data={"hardware": "CI", **stated}, files=files)
    assert reply.is_success, reply.text


@pytest.mark.parametrize(("days_old", "count"), [(None, 1), (0.5, 1), (30, 0)])
def test_imported_files_notify_unless_they_are_old(yard, api, webhook, days_old, count):
    for turn in range(16):
        line = f"test sort ... bench: {(1000 if turn < 8 else 2000) + turn} ns/iter (+/- 5)\n"
        moment = now() - timedelta(days=days_old or 0)
        import_file(api, line, **({"date": moment.isoformat()} if days_old else {}))
        yard.analyse()
    assert (yard.states(), len(deliveries(api))) == (["confirmed"], count)


@sqlite_only
def test_an_undated_log_that_holds_a_whole_step_sends_nothing(yard, api, webhook):
    runs = (
        "Function    Best Rate MB/s  Avg time     Min time     Max time\n"
        f"Triad:          {rate + turn}.0     0.020000     0.020000     0.020000\n"
        for turn, rate in enumerate([20000] * 8 + [10000] * 8)
    )
    import_file(api, "".join(runs))
    yard.analyse()
    assert (yard.states(), deliveries(api)) == (["confirmed"], [])


@sqlite_only
def test_a_step_at_the_end_of_old_history_notifies_when_fresh_results_confirm_it(
    yard, api, webhook
):
    yard.clock = now() - timedelta(days=20)
    yard.post([1] * 10 + [2] * 2, apart=timedelta(days=1))
    yard.analyse()
    yard.clock = now() - timedelta(hours=1)
    yard.post([2] * 5)
    yard.analyse()
    assert (yard.states(), len(deliveries(api))) == (["confirmed"], 1)


@sqlite_only
def test_old_results_of_a_node_cause_no_rerun(yard, node):
    yard.clock = now() - timedelta(days=30)
    for seconds in [1] * 8 + [2]:
        yard.night(node, seconds=seconds)
    yard.analyse()
    assert (yard.states(), yard.rerun(node, 2)) == (["suspected"], 0)


@sqlite_only
def test_suspects_improvements_and_closed_alerts_notify_no_one(yard, api, webhook):
    yard.post([1] * 10)
    yard.post([0.5] * 10)
    yard.post([0.8])
    yard.analyse()
    [suspect], [improvement] = yard.alerts(), yard.alerts(kind="improvement")
    assert improvement["largest"]["step"]["change"] == pytest.approx(-0.5, abs=0.01)
    yard.triage(suspect["id"], state="expected")
    yard.post([0.8] * 10)
    yard.analyse()
    assert (yard.alerts()[0]["counts"]["confirmed"], deliveries(api)) == (1, [])


@sqlite_only
def test_slack_gets_text_that_mentions_nobody(yard, api, receiver):
    api.post("/webhooks", json={"url": receiver.url, "format": "slack"})
    slow_down_in_ci(yard, ["<!channel> & co"])
    yard.send()
    text = json.loads(receiver.received[0][1])["text"]
    assert (
        "<http://testserver/alerts/1|Regression confirmed>\n&lt;!channel&gt; &amp; co on CI" in text
    )


@sqlite_only
def test_the_secret_and_the_path_are_never_shown_again(yard, api, pages, receiver, caplog):
    created = pages.post("/notifications", data={"url": receiver.url, "name": "", "format": "json"})
    assert "whsec_" in created.text
    receiver.statuses = [404]
    pages.post("/notifications/1/test")
    yard.send()
    shown = pages.get("/notifications").text + api.get("/webhooks").text + caplog.text
    assert "HTTP 404" in shown
    assert "whsec_" not in shown
    assert "private-path" not in shown
    pages.post("/notifications/1/delete")
    assert api.get("/webhooks").json()["items"] == []


@sqlite_only
def test_only_web_addresses_are_taken(api, pages):
    for url in ("", "no address", "ftp://127.0.0.1/a"):
        assert api.post("/webhooks", json={"url": url}).json()["errors"][0]["field"] == "url"
        assert pages.post("/notifications", data={"url": url}).status_code == 422
