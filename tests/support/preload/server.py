"""What a fork server does ahead for `serve` and `up`: work that is the same for every server."""

# ruff: noqa: F401
import alembic.command
import httpx2
import kombu.transport.redis
import psycopg
import sqlalchemy as sa
import typer
from sqlalchemy.orm import configure_mappers

import benchyard.server
from benchyard.app import create_app
from benchyard.core.settings import Settings

configure_mappers()
# This prepares the routes, which all apps of a process share.
create_app(Settings(), sa.create_engine("sqlite://")).build_middleware_stack()
