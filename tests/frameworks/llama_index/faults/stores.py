"""Wrong `BaseChatStore`s."""

import asyncio
import time

from sessiontck.adapters.frameworks import llama_index
from tests.frameworks import chat_faults
from tests.frameworks.chat_storage import caught_by, register_faults
from tests.frameworks.llama_index.stores import Store


@caught_by("content_blocks_are_kept")
class DropsImageDetail(Store):
    def decode(self, record):
        return super().decode(record.replace('"detail":"low"', '"detail":null'))


@caught_by("content_blocks_are_kept")
class AsyncReplaceKeepsOnlyText(Store):
    async def aset_messages(self, key, messages):
        self.set_messages(key, [type(one)(one.content, role=one.role) for one in messages])


@caught_by("roles_are_kept")
class RenamesDeveloperRole(Store):
    def decode(self, record):
        return super().decode(record.replace('"developer"', '"system"'))


@caught_by("replace_leaves_only_the_new_messages")
class ReplaceAppends(Store):
    def set_messages(self, key, messages):
        self.storage.add(key, messages)


@caught_by("replace_with_nothing_empties")
class IgnoresEmptyReplace(Store):
    def set_messages(self, key, messages):
        if messages:
            super().set_messages(key, messages)


@caught_by("replace_takes_an_edited_reply")
class SkipsReplaceOfEqualTexts(Store):
    def set_messages(self, key, messages):
        if [one.content for one in messages] != [one.content for one in self.get_messages(key)]:
            super().set_messages(key, messages)


@caught_by(
    "failed_replace_keeps_the_old_conversation",
    "replace_races_a_read_and_a_replace",
    "killed_replace_is_whole_or_absent",
)
class ReplacesInTwoTransactions(Store):
    def set_messages(self, key, messages):
        self.storage.clear(key)
        time.sleep(0.002)
        self.storage.add(key, messages)


@caught_by("cancelled_replace_is_whole_or_absent")
class AsyncReplaceYieldsMidway(Store):
    async def aset_messages(self, key, messages):
        self.storage.clear(key)
        await asyncio.sleep(0.001)
        self.storage.add(key, messages)


@caught_by("keys_follow_every_write")
class ListsKeysThatWereRead(Store):
    read_keys: set = set()  # noqa: RUF012

    def get_messages(self, key):
        self.read_keys.add(key)
        return super().get_messages(key)

    def get_keys(self):
        return list({*super().get_keys(), *self.read_keys})


@caught_by("many_keys_are_all_listed")
class ListsOnePage(Store):
    def get_keys(self):
        return super().get_keys()[:100]


@caught_by("delete_message_removes_that_index")
class DeleteReversesTheRest(Store):
    def delete_message(self, key, idx):
        message = super().delete_message(key, idx)
        self.set_messages(key, self.get_messages(key)[::-1])
        return message


@caught_by("delete_message_removes_that_index")
class DeletesFirstEqualMessage(Store):
    def delete_message(self, key, idx):
        messages = self.get_messages(key)
        return super().delete_message(key, messages.index(messages[idx]))


@caught_by("delete_last_removes_the_newest")
class AsyncDeleteLastTakesTheFirst(Store):
    async def adelete_last_message(self, key):
        return self.delete_message(key, 0)


@caught_by("only_message_can_be_deleted")
class KeepsTheOnlyMessage(Store):
    def delete_message(self, key, idx):
        messages = self.get_messages(key)
        return messages[0] if len(messages) == 1 else super().delete_message(key, idx)


@caught_by("deletes_return_what_they_removed")
class ReturnsRawRecord(Store):
    def delete_last_message(self, key):
        return self.encode(super().delete_last_message(key))


@caught_by("absent_message_is_not_deleted", "negative_index_counts_from_the_end_or_is_refused")
class WrapsIndexAround(Store):
    def delete_message(self, key, idx):
        return super().delete_message(key, idx % (len(self.get_messages(key)) or 1))


@caught_by("delete_last_of_an_emptied_conversation")
class PopsEmptyList(Store):
    def delete_last_message(self, key):
        with self.storage.edit(key) as records:
            return self.decode(records.pop())


@caught_by("add_message_inserts_at_idx")
class IgnoresInsertIndex(Store):
    def add_message(self, key, message, idx=None):
        super().add_message(key, message)


@caught_by(
    "removals_race_each_other_and_an_add",
    "removals_race_across_handles",
    "killed_removal_spares_the_other_messages",
)
class DeletesByRewriting(Store):
    def delete_message(self, key, idx):
        messages = self.get_messages(key)
        message = messages.pop(idx) if idx < len(messages) else None
        time.sleep(0.002)
        self.storage.clear(key)
        self.storage.add(key, messages)
        return message


register_faults(globals(), globals().values(), llama_index, lambda kind, location: kind(location))
register_faults(
    globals(), vars(chat_faults).values(), llama_index, lambda kind, location: Store(location, kind)
)
