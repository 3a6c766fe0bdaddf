# mypy: ignore-errors
"""LangGraph's PostgresSaver and AsyncPostgresSaver, on the server that POSTGRES_DSN names.

Needs: pip install langgraph-checkpoint-postgres "psycopg[binary]"
"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

import psycopg
from filelock import FileLock
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.conninfo import make_conninfo

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph

DSN = os.environ["POSTGRES_DSN"]


def prepare_schema(location):
    """Return the connection string of a schema for `location`. `setup` must run only once."""
    dsn = make_conninfo(DSN, options=f"-c search_path={location.name}")
    with FileLock(location / "setup.lock"):
        if not (location / "ready").exists():
            with PostgresSaver.from_conn_string(dsn) as saver:
                saver.conn.execute(f"CREATE SCHEMA IF NOT EXISTS {location.name}")
                saver.setup()
            (location / "ready").touch()
    return dsn


def drop_schema(location):
    with psycopg.connect(DSN, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {location.name} CASCADE")


def make_adapter(name, saver_type):
    factory = langgraph(lambda location: saver_type.from_conn_string(prepare_schema(location)))
    return Adapter(name, transcript=factory, lacks=["local_files"], cleanup=drop_schema)


adapter = make_adapter("langgraph-postgres", PostgresSaver)
async_adapter = make_adapter("langgraph-async-postgres", AsyncPostgresSaver)
