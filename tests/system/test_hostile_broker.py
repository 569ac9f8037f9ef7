"""What a node learns of Redis, and what anyone who can write to Redis can do to a worker."""

import base64
import json
import zlib
from contextlib import suppress

import pytest
import redis

from benchyard import queue
from benchyard.core.protocol import HOLDER_HEADER
from tests.support.api import CAPACITY, HARDWARE, JOIN_TOKEN
from tests.support.cluster import REDIS_PASSWORD
from tests.support.processes import Server
from tests.support.programs import wait_until

PROFILE = {"hostname": "spy", "version": "0", "hardware": HARDWARE, "capacity": CAPACITY}
PROFILE |= {"backends": {}}


def join_and_register(url):
    def call(token, method, path, body):
        reply = Server(url, token).api.request(
            method, path, json=body, headers={HOLDER_HEADER: "a"}
        )
        return reply.json()

    joined = call(JOIN_TOKEN, "POST", "/worker/join", {"key": "k" * 32, "profile": PROFILE})
    return joined["node_id"], call(joined["token"], "PUT", "/worker", PROFILE)["broker_url"]


def test_a_join_token_leads_to_a_login_for_its_own_queue_and_nothing_else(fleet_without_heartbeats):
    fleet = fleet_without_heartbeats
    worker = fleet.worker("a")
    theirs = queue.queue_name(worker.wait_for(r"node (\w+) is ready")[1])
    fleet.redis_client().set("secret", "of another program")
    node_id, url = join_and_register(fleet.server.url)
    assert REDIS_PASSWORD not in url
    spy = redis.Redis.from_url(url)
    assert spy.llen(queue.queue_name(node_id)) == 0
    for command in (
        *("GET secret", "KEYS *", "SCAN 0", "INFO", "MONITOR", "CLIENT LIST", "CONFIG GET *"),
        *(f"BRPOP {theirs} 1", f"DEL {theirs}", f"LPUSH {theirs} x", "DEL secret", "FLUSHALL"),
        *(f"SADD _kombu.binding.{theirs} x", "PUBLISH /0.celery.pidbox x", "PSUBSCRIBE *"),
        *("CONFIG SET requirepass x", "ACL SETUSER spy on", "CLIENT PAUSE 1", "SHUTDOWN"),
        *("CLIENT KILL TYPE normal", "EVAL return 0", "REPLICAOF NO ONE"),
    ):
        with pytest.raises(redis.exceptions.NoPermissionError):
            spy.execute_command(*command.split())
    for _ in range(2):  # The second can only have come through Redis.
        fleet.server.succeeded(fleet.server.submit_quick_job())
    assert "WARNING" not in worker.output

    tokens = fleet.server.api.get("/tokens").json()["items"]
    fleet.server.api.delete(f"/tokens/{next(t['id'] for t in tokens if t['node_id'] == node_id)}")

    def is_disconnected():
        with suppress(redis.ConnectionError):
            return not spy.ping()
        return True

    wait_until(is_disconnected, "the revoked node's login to end")


def test_any_message_only_makes_a_worker_ask_for_work(fleet_without_heartbeats):
    fleet = fleet_without_heartbeats
    worker = fleet.worker("a")
    name = queue.queue_name(worker.wait_for(r"node (\w+) is ready")[1])
    client = fleet.redis_client()
    wait_until(lambda: "brpop" in str(client.client_list()), "the worker to listen")
    with queue.create_celery(fleet.broker_url) as celery:
        planted = celery.signature("planted", queue=f"{name}.planted")
        celery.send_task(queue.WAKE_TASK, queue=name, link=planted)
        celery.send_task("celery.group", [[planted], [1], None, []], queue=name)
        celery.send_task(queue.WAKE_TASK, ["surplus"], queue=name, countdown=1e6)
        celery.control.shutdown()
        celery.control.cancel_consumer(name)
    bomb = {
        "body": base64.b64encode(zlib.compress(bytes(10**6))).decode(),
        "headers": {"compression": "application/x-gzip"},
        "content-type": "application/x-python-serialize",
    }
    client.lpush(name, json.dumps(bomb), "{}", b"\xff not JSON")
    wait_until(lambda: not client.llen(name), "the worker to read them")
    client.lpush(name, *["{}"] * 10_000)
    fleet.server.succeeded(fleet.server.submit_quick_job())
    assert not client.exists(f"{name}.planted")
    assert "Traceback" not in worker.output
    claims = fleet.server.api.get(f"{fleet.server.url}/metrics").text
    counts = [line for line in claims.splitlines() if "_count" in line and '"claim"' in line]
    assert 0 < sum(float(line.split()[-1]) for line in counts) < 1000


def test_jobs_run_whatever_the_holder_of_the_redis_password_does(fleet):
    worker = fleet.worker("a")
    node_id = worker.wait_for(r"node (\w+) is ready")[1]
    client, name = fleet.redis_client(), queue.queue_name(node_id)
    client.set(name, "no list")
    client.set(f"_kombu.binding.{name}", "no set")
    client.client_kill_filter(skipme=True, _type="normal")
    fleet.server.succeeded(fleet.server.submit_quick_job())

    client.config_set("requirepass", "changed")
    client.acl_deluser(f"benchyard-node-{node_id}")
    client.client_kill_filter(skipme=True, _type="normal")
    fleet.server.succeeded(fleet.server.submit_quick_job())
    wait_until(lambda: fleet.readiness() == (200, "degraded"), "the server to miss Redis")

    client.client_pause(1_000_000)
    worker.process.terminate()
    assert worker.process.wait() == 0
    fleet.worker("b").wait_for("is ready")
    fleet.server.succeeded(fleet.server.submit_quick_job())


def test_a_redis_that_refuses_new_users_is_not_revealed(fleet):
    fleet.redis_client().execute_command("ACL SETUSER default -acl")
    assert join_and_register(fleet.server.url)[1] is None
    fleet.worker("a").wait_for("is ready")
    fleet.server.succeeded(fleet.server.submit_quick_job())
