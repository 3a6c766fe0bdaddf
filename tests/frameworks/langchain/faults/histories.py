"""Histories that are wrong on purpose."""

import json

from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage

from sessiontck.adapters.frameworks import langchain
from tests.frameworks import chat_faults
from tests.frameworks.chat_storage import caught_by, register_faults
from tests.frameworks.langchain.histories import History


def make_field_dropper(field):
    def decode(self, record):
        value = json.loads(record)
        value["data"].pop(field, None)
        return History.decode(self, json.dumps(value))

    history_type = type(f"Drops_{field}", (History,), {"decode": decode})
    return caught_by("message_fields_are_kept")(history_type)


_FIELDS = "id name response_metadata tool_calls invalid_tool_calls usage_metadata artifact status"
_FIELD_DROPPERS = [make_field_dropper(field) for field in _FIELDS.split()]


@caught_by("message_fields_are_kept")
class AsyncAddFlattensBlocks(History):
    async def aadd_messages(self, messages):
        self.add_messages([one.model_copy(update={"content": str(one.text)}) for one in messages])


@caught_by("messages_with_one_id_are_kept")
class UpsertsById(History):
    @property
    def messages(self):
        return list({one.id or object(): one for one in super().messages}.values())


@caught_by("streamed_reply_is_kept")
class StoresChunksAsText(History):
    def encode(self, message):
        is_chunk = isinstance(message, AIMessageChunk)
        return super().encode(AIMessage(message.content) if is_chunk else message)


@caught_by("batch_may_be_a_tuple")
class ConcatenatesLists(History):
    def add_messages(self, messages):
        self.storage.replace(self.key, self.messages + messages)


@caught_by("empty_batch_changes_nothing")
class RejectsEmptyBatch(History):
    async def aadd_messages(self, messages):
        self.add_messages([messages[0], *messages[1:]])


@caught_by("refused_add_changes_nothing")
class CommitsEachMessage(History):
    def add_messages(self, messages):
        for message in messages:
            super().add_messages([message])


@caught_by("convenience_methods_add_strings")
class AddsAnswersAsQuestions(History):
    def add_ai_message(self, message):
        self.add_user_message(message)


@caught_by("convenience_methods_add_messages")
class RebuildsUserMessages(History):
    def add_user_message(self, message):
        self.add_message(HumanMessage(getattr(message, "content", message)))


@caught_by("clear_removes_one_whole_conversation", "sync_and_async_see_each_other")
class AsyncClearDoesNothing(History):
    async def aclear(self):
        pass


def _open_history(history_type, location, session_id):
    return history_type(location, session_id)


def _open_on_storage(storage_type, location, session_id):
    return History(location, session_id, storage_type)


register_faults(globals(), [*globals().values(), *_FIELD_DROPPERS], langchain, _open_history)
register_faults(globals(), vars(chat_faults).values(), langchain, _open_on_storage)
