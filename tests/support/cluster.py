"""A server and workers on real Postgres and Redis, for tests and for the soak benchmark."""

import redis

from benchyard import queue
from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN
from tests.support.processes import BENCHYARD, Server, cli
from tests.support.programs import free_port

LEASE_SECONDS = 4
REDIS_PASSWORD = "redis-password-for-tests"


class Cluster:
    def __init__(
        self, processes, postgres_url, folder, lease_seconds=LEASE_SECONDS, is_migrated=False
    ):
        self.processes, self.folder = processes, folder
        self._redis_port, self._port = free_port(), free_port()
        self.broker_url = f"redis://:{REDIS_PASSWORD}@127.0.0.1:{self._redis_port}/0"
        self._settings = {
            "BENCHYARD_DATABASE_URL": postgres_url,
            "BENCHYARD_BROKER_URL": self.broker_url,
            "BENCHYARD_LEASE_SECONDS": str(lease_seconds),
            "BENCHYARD_ADMIN_TOKEN": ADMIN_TOKEN,
            "BENCHYARD_JOIN_TOKEN": JOIN_TOKEN,
            "BENCHYARD_DATA": str(folder / "server"),
        }
        self.server = Server(f"http://127.0.0.1:{self._port}", ADMIN_TOKEN)
        self.start_redis()
        if not is_migrated:
            assert cli("migrate", **self._settings).returncode == 0
        self.start_server()

    def start_redis(self):
        self.redis, _ = self.processes.redis(self._redis_port, "--requirepass", REDIS_PASSWORD)

    def redis_client(self):
        return redis.Redis.from_url(self.broker_url)

    def flush_redis(self):
        with self.redis_client() as client:
            client.flushall()

    def send_duplicate_wakeups(self, node_id):
        with queue.create_celery(self.broker_url) as celery:
            for _ in range(3):
                celery.send_task(queue.WAKE_TASK, queue=queue.queue_name(node_id))

    def start_server(self):
        self.serving = self.another_server(self._port)

    def another_server(self, port=0):
        started = self.processes.start(BENCHYARD, "serve", "--port", port, **self._settings)
        started.wait_for("is serving")
        return started

    def readiness(self):
        reply = self.server.api.get(f"{self.server.url}/readyz")
        return reply.status_code, reply.json()["status"]

    def worker(self, name, *options, token=JOIN_TOKEN, own_lock=False):
        """Start a worker. With `own_lock` it measures beside others, as if on another machine."""
        settings = {"BENCHYARD_URL": self.server.url, "BENCHYARD_TOKEN": token}
        settings["BENCHYARD_DATA"] = str(self.folder / name)
        if own_lock:
            settings["BENCHYARD_LOCK_FILE"] = str(self.folder / f"{name}.lock")
        return self.processes.start(BENCHYARD, "worker", *options, **settings)
