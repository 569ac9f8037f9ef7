"""What a fork server imports for any command.

These are only other people's libraries. So a command must still import all that it needs of
Benchyard, and finds the workloads that its own test has installed.
"""

# ruff: noqa: F401
import alembic.command
import celery.worker.consumer
import fastapi
import httpcore2
import httpx2
import kombu.transport.redis
import numpy
import psycopg
import pydantic_settings
import rich.progress
import rich.table
import sqlalchemy.dialects.postgresql
import sqlalchemy.dialects.sqlite
import sqlalchemy.orm
import typer
import uvicorn
