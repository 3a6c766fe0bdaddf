"""LangChain's histories, without the kit. Each test passes while its fault is there.

The PostgreSQL test needs a server at POSTGRES_DSN.
"""

import os
from uuid import uuid4

os.environ["LANGSMITH_TRACING"] = "false"

import psycopg
import pytest
from langchain_community.chat_message_histories import SQLChatMessageHistory
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import HumanMessage
from langchain_postgres import PostgresChatMessageHistory
from sqlalchemy import create_engine, event
from sqlalchemy.exc import OperationalError


def test_sql_history_fails_if_another_creates_the_table_first(tmp_path):
    engine = create_engine(url := f"sqlite:///{tmp_path / 'chat.db'}")

    @event.listens_for(engine, "before_cursor_execute")
    def open_other_history(_connection, _cursor, statement, *_):
        if "CREATE TABLE" in statement:  # As another process would, at the same moment.
            SQLChatMessageHistory("other", connection=url)

    with pytest.raises(OperationalError, match="already exists"):
        SQLChatMessageHistory("s", connection=engine)


def test_memory_history_shares_its_objects():
    history, message = InMemoryChatMessageHistory(), HumanMessage("a")
    history.add_message(message)
    assert history.messages[0] is message
    history.messages.clear()
    assert history.messages == []


def test_refused_message_breaks_the_postgres_connection():
    table = f"reproduction_{uuid4().hex}"
    with psycopg.connect(os.environ["POSTGRES_DSN"]) as connection:
        PostgresChatMessageHistory.create_tables(connection, table)
        history = PostgresChatMessageHistory(table, str(uuid4()), sync_connection=connection)
        with pytest.raises(psycopg.DataError):
            history.add_user_message("a\0b")
        with pytest.raises(psycopg.errors.InFailedSqlTransaction):
            history.get_messages()
        connection.rollback()
        PostgresChatMessageHistory.drop_table(connection, table)
