"""LlamaIndex's SQLAlchemyChatStore, the store of its Memory, on SQLite.

Needs: pip install llama-index-core "pydantic<2.14"
"""

from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore
from sqlalchemy.ext.asyncio import create_async_engine

from sessiontck import Adapter
from sessiontck.adapters.frameworks import llama_index


async def open_store(location):
    engine = create_async_engine(f"sqlite+aiosqlite:///{location / 'chat.db'}")
    try:
        yield SQLAlchemyChatStore("messages", async_engine=engine)
    finally:
        await engine.dispose()


adapter = Adapter("llama-index-sqlalchemy", transcript=llama_index(open_store))
