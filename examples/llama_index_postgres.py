"""LlamaIndex's PostgresChatStore, on the server at POSTGRES_DSN, which must be a URL.

Needs: pip install llama-index-storage-chat-store-postgres "pydantic<2.14"
"""

import os

import psycopg
from llama_index.storage.chat_store.postgres import PostgresChatStore
from sqlalchemy import create_engine, make_url
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import sessionmaker

from sessiontck import Adapter
from sessiontck.adapters.frameworks import llama_index


async def open_store(location):
    # The drivers are those that PostgresChatStore.from_uri chooses.
    url = make_url(os.environ["POSTGRES_DSN"])
    engine = create_engine(url.set(drivername="postgresql+psycopg"))
    async_engine = create_async_engine(url.set(drivername="postgresql+asyncpg", query={}))
    try:
        yield PostgresChatStore(
            sessionmaker(engine), async_sessionmaker(async_engine), location.name
        )
    finally:
        engine.dispose()
        await async_engine.dispose()


def drop_table(location):
    with psycopg.connect(os.environ["POSTGRES_DSN"]) as connection:
        connection.execute(f"DROP TABLE IF EXISTS {location.name}")


adapter = Adapter(
    "llama-index-postgres",
    transcript=llama_index(open_store),
    cleanup=drop_table,
    lacks=["local_files"],
)
