"""LlamaIndex's SQLiteChatStore.

Needs: pip install llama-index-storage-chat-store-sqlite "pydantic<2.14"
"""

from llama_index.storage.chat_store.sqlite import SQLiteChatStore
from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import sessionmaker

from sessiontck import Adapter
from sessiontck.adapters.frameworks import llama_index


async def open_store(location):
    engine = create_engine(f"sqlite:///{location / 'chat.db'}")
    async_engine = create_async_engine(f"sqlite+aiosqlite:///{location / 'chat.db'}")
    try:
        yield SQLiteChatStore(sessionmaker(engine), async_sessionmaker(async_engine), "messages")
    finally:
        engine.dispose()
        await async_engine.dispose()


adapter = Adapter("llama-index-sqlite", transcript=llama_index(open_store))
