"""Wrong `AsyncDBChatStore`s."""

import pickle

from sessiontck.adapters.frameworks import llama_index
from tests.faults import IN_MEMORY, fault
from tests.frameworks.llama_index.stores import ACTIVE, QueueStore, damage_second_row


def queue_fault(*check_names, **options):
    def register_class(store_type):
        def open_store(location):  # Pydantic models take no `adapter` attribute.
            return store_type(location)

        open_store.__name__ = store_type.__name__
        options.update(bridge=llama_index, caught_by=check_names, lacks=IN_MEMORY)
        return fault("llama_index", **options)(open_store)

    return register_class


@queue_fault("empty_batch_changes_nothing")
class RejectsEmptyBatch(QueueStore):
    async def add_messages(self, key, messages, status=ACTIVE):
        await super().add_messages(key, [messages[0], *messages[1:]], status)


@queue_fault("delete_selects_by_status")
class DeleteIgnoresStatus(QueueStore):
    async def delete_messages(self, key, status=None):
        await super().delete_messages(key)


@queue_fault("delete_selects_by_status")
class CountIgnoresStatus(QueueStore):
    async def count_messages(self, key, status=ACTIVE):
        return await super().count_messages(key, None)


@queue_fault("defaults_select_by_status")
class DeletesOnlyActiveByDefault(QueueStore):
    async def delete_messages(self, key, status=ACTIVE):
        await super().delete_messages(key, status)


@queue_fault("oldest_active_messages_are_taken")
class ArchiveDeletes(QueueStore):
    async def archive_oldest_messages(self, key, n):
        return await self.delete_oldest_messages(key, n)


@queue_fault("oldest_active_messages_are_taken", "plain_programs")
class ZeroMeansAll(QueueStore):
    async def delete_oldest_messages(self, key, n):
        return await super().delete_oldest_messages(key, n or None)


@queue_fault("limit_and_offset_select_a_page")
class LimitsBeforeSkipping(QueueStore):
    async def get_messages(self, key, status=ACTIVE, limit=None, offset=None):
        return (await super().get_messages(key, status, limit))[offset:]


@queue_fault("limit_is_filled_past_an_unreadable_message", damage=damage_second_row)
class LimitCountsUnreadableRows(QueueStore):
    async def get_messages(self, key, status=ACTIVE, limit=None, offset=None):
        return [pickle.loads(record) for _, record in self.rows.get(key, [])[:limit] if record]
