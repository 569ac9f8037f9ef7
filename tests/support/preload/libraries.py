"""What a fork server imports for any command.

These are other people's libraries, and of Benchyard only the core's data types. So a command must
still import the tables and all else that it needs.
"""

# ruff: noqa: F401
import alembic.command
import celery.worker.consumer
import fastapi
import filelock
import httpcore2
import httpx2
import kombu.transport.redis
import numpy
import psutil
import psycopg
import pydantic_settings
import rich.progress
import rich.table
import sqlalchemy.dialects.postgresql
import sqlalchemy.dialects.sqlite
import sqlalchemy.orm
import typer
import uvicorn

import benchyard.core.protocol
import benchyard.core.settings
