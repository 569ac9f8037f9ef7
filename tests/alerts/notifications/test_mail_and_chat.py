import email.policy
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from unittest import mock

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from benchyard.alerts.notifications.sending import client, mail_and_chat, private_network
from benchyard.alerts.notifications.sending.attempt import Attempt
from benchyard.alerts.notifications.sending.services import SERVICES
from benchyard.alerts.notifications.sending.text import Text
from benchyard.core.errors import UserError
from benchyard.db.rows import update_where
from benchyard.db.tables.notifications import Destination
from tests.alerts.yard import sqlite_only
from tests.support.programs import free_port, wait_until
from tests.support.projects import new_project

HOSTILE = "@channel <!here> <at>x</at> [a](https://evil.example) *b* =?utf-8?q?=0ABcc:_x?="
HELLO = Text("Title", ["Hello"], {})
EXAMPLES = {
    "Slack": "https://hooks.slack.com/services/T1/B2/SECRET",
    "Discord": f"https://discord.com/api/webhooks/{'1' * 18}/SECRET{'a' * 60}",
    "Microsoft Teams": "https://p.westus.logic.azure.com:443/workflows/abc/triggers/manual/paths/"
    "invoke?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=SECRET",
    "Google Chat": "https://chat.googleapis.com/v1/spaces/A/messages?key=K&token=SECRET",
    "Mattermost": "mmosts://chat.example.org/SECRET",
    "Rocket.Chat": "rockets://a/SECRET@chat.example.org",
    "Matrix": "matrixs://u:SECRET@chat.example.org?mode=slack",
    "Telegram": "tgram://123456:SECRET/100",
    "Zulip": f"zulip://bot@team/SECRET{'a' * 26}",
    "ntfy": "ntfy://SECRET",
    "Gotify": "gotifys://push.example.org/SECRET",
    "JSON": "jsons://example.org/SECRET",
    "Apprise API": "apprises://example.org/SECRET",
}


@pytest.fixture
def smtp():
    """A mail server that wants the password `s3cret`, and refuses the recipient `gone`."""

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address.startswith("gone@"):
                return "550 No such user"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            controller.received.append(mail)
            return "250 OK"

    def authenticate(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"s3cret", handled=False)

    options = {"authenticator": authenticate, "auth_require_tls": False}
    controller = Controller(Handler(), "127.0.0.1", free_port(), **options)
    controller.received = []
    controller.url = f"mailto://me:s3cret@127.0.0.1:{controller.port}?from=yard@example.org"
    controller.start()
    yield controller
    controller.stop()


def send_here(url, text=HELLO):
    """Sends without the child process, which saves its start."""
    return mail_and_chat.send(Attempt("apprise", url, "", True, "", json.dumps(asdict(text))))


@sqlite_only
def test_a_regression_arrives_by_mail_and_chat(yard, api, pages, smtp, receiver, caplog):
    mail = {"url": f"{smtp.url}&to=team@example.org"}
    added = api.post("/notifications", json=mail)
    assert added.json()["name"] == "Mail to team@example.org"
    chat = {"url": f"mmost://127.0.0.1:{receiver.server_port}/s3cret", "events": "regression"}
    shown = added.text + pages.post("/notifications", data=chat).text
    again = pages.post("/notifications", data=chat)
    assert "has this URL already" in again.text

    receiver.statuses = [403]
    api.patch("/projects/default", json={"repository_url": "https://github.com/team/code"})
    for number in range(10, 27):
        yard.post([1 if number < 20 else 2], [HOSTILE], git={"commit": str(number) * 20})
    yard.analyse()
    yard.send()
    shown += again.text + pages.get("/notifications").text + api.get("/notifications").text
    assert "The receiver answered HTTP 403." in shown
    assert "s3cret" not in shown + caplog.text
    yard.send()

    [message] = smtp.received
    assert (message["to"], message.get_content_type()) == ("team@example.org", "text/plain")
    assert message["subject"].startswith(f"Regression confirmed: {HOSTILE.replace('=?', '= ?')}")
    assert "Details: http://testserver/alerts/1" in message.get_content()
    text = json.loads(receiver.received[1][1])["text"]
    assert "@\u200bchannel" in text
    assert "Commits: 1919191..2020202" in text
    commits = f"https://github.com/team/code/compare/{'19' * 20}...{'20' * 20}"
    assert text.endswith(f"Details: http://testserver/alerts/1\nCommits: {commits}")


def test_a_mail_failure_has_a_plain_cause_and_nobody_gets_copies(smtp):
    outcome = send_here(smtp.url.replace("s3cret", "wrong"))
    assert (outcome.error, outcome.should_retry) == (
        "The mail server refused the user name or the password.",
        True,
    )
    assert "STARTTLS" in send_here(smtp.url.replace("mailto", "mailtos")).error
    outcome = send_here(f"{smtp.url}&to=gone@example.org,team@example.org")
    assert outcome.error.startswith("The mail server refused a recipient. Others got the message")
    assert (outcome.should_retry, len(smtp.received)) == (False, 1)


@pytest.mark.parametrize("service", SERVICES[1:], ids=lambda service: service.title)
def test_each_chat_service_gets_users_text_as_text(service):
    url = EXAMPLES[service.title]
    shown = mail_and_chat.inspect(url)
    assert shown["service"] == service.title
    assert "secret" not in (shown["name"] + shown["origin"]).lower()
    with mock.patch("requests.Session.request") as request:
        request.return_value.configure_mock(status_code=200, content=b"ok", headers={})
        send_here(url, Text(HOSTILE, [HOSTILE], {"Details": "https://yard.example/runs/1"}))
    sent = str(request.call_args)
    assert "evil" in sent
    assert "https://yard.example/runs/1" in sent
    assert request.call_args.kwargs["allow_redirects"] is False
    if service.has_markup:
        for markup in ("@channel", "<!here>", "<at>", "](", "evil.example", "*b*"):
            assert markup not in sent


@sqlite_only
def test_urls_that_act_on_the_server_are_refused_without_being_quoted(api):
    for url in ("syslog://s3cret", "dbus://", "file:///s3cret", "me:s3cret@example.org"):
        reply = api.post("/notifications", json={"url": url})
        assert (reply.json()["errors"][0]["field"], "s3cret" in reply.text) == ("url", False)
    assert api.post("/notifications", json={"url": "mailto://"}).status_code == 422
    assert api.get("/notifications").json()["items"] == []

    mail = "mailto://me:s3cret@example.org?"
    for url, problem in {
        f"{mail}pgpprv=/s3cret": "option that is not allowed",
        f"{mail}PGP%70ub=/s3cret": "option that is not allowed",
        f"{mail}+X-Header=1": "option that is not allowed",
        "slack://T1/B2/s3cret?template=/s3cret": "option that is not allowed",
        f"{EXAMPLES['Discord']}?template=/s3cret": "option that is not allowed",
        "ntfy://topic?attach=/s3cret": "option that is not allowed",
        f"{mail}to=s3cret": "not a complete Apprise URL",
        f"{mail}to={','.join(f'u{n}@example.org' for n in range(21))}": "more than 20",
        "mmost://example.org:99999/s3cret": "has a port",
        "https://example.org/s3cret": "not the webhook address of a known chat service",
    }.items():
        with pytest.raises(UserError, match=problem) as refusal:
            mail_and_chat.inspect(url)
        assert "s3cret" not in str(refusal.value)


@sqlite_only
def test_only_the_servers_admin_can_reach_its_own_network(yard, api, smtp, receiver, sessions):
    vision = new_project(api, "vision")
    reply = vision.post("/notifications", json={"url": receiver.url})
    assert (reply.status_code, "private network" in reply.text) == (422, True)

    # A public name may come to stand for a private address, so each connection is checked too.
    for url in (receiver.url, smtp.url):
        added = api.post("/notifications", json={"url": url.replace("127.0.0.1", "localhost")})
        api.post(f"/notifications/{added.json()['id']}/test")
    with sessions.begin() as session:
        update_where(session, Destination, allows_private_network=False)
    yard.send()
    for destination_id in (1, 2):
        [delivery] = api.get(f"/notifications/{destination_id}/deliveries").json()["items"]
        assert (delivery["state"], delivery["error"]) == ("failed", private_network.REFUSAL)
    assert (receiver.received, smtp.received) == ([], [])


def test_which_hosts_are_private():
    private = ["10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "a.localhost."]
    private += ["[::1]", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fd00::1"]
    public = ["1.2.3.4", "2a00::1", "example.org"]
    assert list(filter(private_network.is_plainly_private, private + public)) == private


@sqlite_only
def test_a_receiver_that_hangs_holds_up_no_other(yard, api, receiver):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        silent.settimeout(30)
        api.post("/notifications", json={"url": f"http://127.0.0.1:{silent.getsockname()[1]}"})
        api.post("/notifications", json={"url": receiver.url})
        api.post("/notifications/1/test")
        pool.submit(yard.send)
        with silent.accept()[0]:
            api.post("/notifications/2/test")
            wait_until(lambda: receiver.received, "the other delivery")
            assert api.get("/notifications/1/deliveries").json()["items"][0]["error"] is None


def test_a_mail_server_that_hangs_is_cut_off(monkeypatch):
    monkeypatch.setattr(client, "_TIMEOUT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"mailto://127.0.0.1:{silent.getsockname()[1]}?from=yard@example.org"
        body = json.dumps(asdict(HELLO))
        outcome = client.send(Attempt("apprise", url, "", True, "", body))
    assert outcome.error == "No answer within 0.5 s."
