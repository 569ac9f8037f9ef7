"""Gives each node a Redis user of its own, so that no node learns the server's password."""

import logging
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard import queue
from benchyard.accounts.tokens import hash_secret
from benchyard.db.tables.accounts import Token
from benchyard.db.transactions import release_connection

log = logging.getLogger(__name__)

_COMMANDS = ("ping", "select", "brpop", "rpop", "lpush", "llen", "del", "sadd", "multi", "exec")
# Nodes get only these options of the server's URL. Others may hold a password, or name a key.
_SHARED_OPTIONS = ("ssl_cert_reqs=", "ssl_ca_certs=", "ssl_check_hostname=")


def _user(node_id: str | None) -> str:
    return f"benchyard-node-{node_id}"


def _password(token_hash: str) -> str:
    """Every server derives the same password, and it changes when the node joins again."""
    return hash_secret(f"redis {token_hash}")


class BrokerLogins:
    def __init__(self, broker_url: str | None) -> None:
        self._url = broker_url or ""
        self._created: dict[str, str] = {}  # By node: the hash of the token that its user is for.
        self._is_redis_down = False
        self._is_refused = False

    @cached_property
    def _celery(self) -> Any:
        return queue.create_celery(self._url)

    def url_for(self, token: Token) -> str | None:
        """The broker URL for this node. With None, it learns of jobs from its heartbeats."""
        if not queue.is_redis(self._url):
            return self._url or None
        node_id = str(token.node_id)
        if self._created.get(node_id) != token.secret_hash and not (
            self._is_redis_down or self._is_refused
        ):
            with suppress(Exception):  # `update` keeps trying, and reports the fault.
                self._apply({node_id: token.secret_hash}, [])
        if self._is_refused:
            return None
        parts = urlsplit(self._url)
        login = f"{_user(node_id)}:{_password(token.secret_hash)}"
        address = parts.netloc.rpartition("@")[2]
        query = [each for each in parts.query.split("&") if each.startswith(_SHARED_OPTIONS)]
        return parts._replace(netloc=f"{login}@{address}", query="&".join(query)).geturl()

    def update(self, session: Session) -> None:
        """Makes users again after Redis has restarted, and deletes those of revoked tokens."""
        if not queue.is_redis(self._url):
            return
        columns = Token.node_id, Token.secret_hash, Token.revoked_at
        tokens = session.execute(sa.select(*columns).where(Token.node_id.is_not(None))).all()
        release_connection(session)
        self._apply(
            {str(node_id): token_hash for node_id, token_hash, revoked in tokens if not revoked},
            [str(node_id) for node_id, _, revoked in tokens if revoked],
        )

    def _apply(self, wanted: dict[str, str], revoked: list[str]) -> None:
        import redis  # A server on SQLite never needs it.

        try:
            with queue.redis_client(self._celery) as client:
                present = set(client.acl_users())
                for node_id, token_hash in wanted.items():
                    if _user(node_id) not in present or self._created.get(node_id) != token_hash:
                        _create_user(client, node_id, token_hash)
                        self._created[node_id] = token_hash
                if unwanted := present.intersection(map(_user, revoked)):
                    client.acl_deluser(*unwanted)
        except redis.ResponseError as error:
            if not self._is_refused:
                log.warning(
                    "Redis does not let the server create users, so jobs start late: nodes "
                    "learn of "
                    "them only at their heartbeats. Set BENCHYARD_BROKER_URL on each node to avoid "
                    "that. Redis said: %s",
                    error,
                )
            self._is_refused, self._is_redis_down = True, False
        except Exception:
            self._is_redis_down = True
            raise
        else:
            self._is_refused = self._is_redis_down = False


def _create_user(client: Any, node_id: str, token_hash: str) -> None:
    name = queue.queue_name(node_id)
    # Kombu keeps a list for each priority, and the queue's binding. All ids have one length.
    keys = f"~{name}*", f"~_kombu.binding*.{name}"
    login = "reset", "on", f"#{hash_secret(_password(token_hash))}"
    client.execute_command(
        "ACL SETUSER", _user(node_id), *login, *keys, *(f"+{each}" for each in _COMMANDS)
    )
