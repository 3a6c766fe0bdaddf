# mypy: ignore-errors
"""LlamaIndex's SimpleChatStore. Needs: pip install llama-index-core "pydantic<2.14"

Each call loads the file and each write persists it, which is the most that an application can do
to keep the file current.
"""

from llama_index.core.storage.chat_store import BaseChatStore, SimpleChatStore

from sessiontck import Adapter
from sessiontck.adapters.frameworks import llama_index


def delegate_to_file(name, *, persist):
    def call_store(self, *arguments):
        store = SimpleChatStore.from_persist_path(self.path)
        reply = getattr(store, name)(*arguments)
        if persist:
            store.persist(self.path)
        return reply

    return call_store


class PersistedChatStore(BaseChatStore):
    path: str

    get_messages = delegate_to_file("get_messages", persist=False)
    get_keys = delegate_to_file("get_keys", persist=False)
    add_message = delegate_to_file("add_message", persist=True)
    set_messages = delegate_to_file("set_messages", persist=True)
    delete_messages = delegate_to_file("delete_messages", persist=True)
    delete_message = delegate_to_file("delete_message", persist=True)
    delete_last_message = delegate_to_file("delete_last_message", persist=True)


def open_store(location):
    # To test your own store, return it here. Keep its data under, or named after, `location`.
    return PersistedChatStore(path=str(location / "chat_store.json"))


adapter = Adapter("llama-index-simple", transcript=llama_index(open_store))
