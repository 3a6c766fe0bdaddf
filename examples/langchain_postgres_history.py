"""langchain-postgres's PostgresChatMessageHistory, on the server at POSTGRES_DSN.

Needs: pip install langchain-postgres "psycopg[binary]"
"""

import os
import uuid

os.environ["LANGSMITH_TRACING"] = "false"

import psycopg
from langchain_postgres import PostgresChatMessageHistory

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain


def open_history(location, session_id):
    table, session_uuid = location.name, uuid.uuid5(uuid.NAMESPACE_OID, session_id)
    with psycopg.connect(os.environ["POSTGRES_DSN"]) as connection:
        # An application creates the table beforehand. Here each opener does, so they take turns.
        connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [table])
        if connection.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
            PostgresChatMessageHistory.create_tables(connection, table)
        connection.commit()
        yield PostgresChatMessageHistory(table, str(session_uuid), sync_connection=connection)


def drop_table(location):
    with psycopg.connect(os.environ["POSTGRES_DSN"]) as connection:
        PostgresChatMessageHistory.drop_table(connection, location.name)


adapter = Adapter(
    "langchain-postgres",
    transcript=langchain(open_history),
    cleanup=drop_table,
    lacks=["local_files"],
)
