"""The PostgreSQL history of langchain 0.0.219 and 0.0.220, for `released_bugs.toml`."""

import os

import psycopg
from langchain.memory.chat_message_histories import PostgresChatMessageHistory

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain


def open_history(location, session_id):
    history = PostgresChatMessageHistory(session_id, os.environ["POSTGRES_DSN"], location.name)
    try:
        yield history
    finally:
        history.connection.close()


def drop_table(location):
    with psycopg.connect(os.environ["POSTGRES_DSN"]) as connection:
        connection.execute(f"DROP TABLE IF EXISTS {location.name}")


adapter = Adapter(
    "old-postgres", transcript=langchain(open_history), cleanup=drop_table, lacks=["local_files"]
)
