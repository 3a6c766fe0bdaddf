"""Wrong storage, which both LangChain's and LlamaIndex's test stores are put on."""

import json
import time

from tests.frameworks.chat_storage import Storage, caught_by


@caught_by("adds_keep_their_order", "random_programs", "plain_programs")
class SortsByText(Storage):
    def read(self, key):
        return sorted(super().read(key), key=lambda message: str(message.content), reverse=True)


@caught_by("adds_keep_their_order")
class SortsIndexesAsText(Storage):
    def load(self, key):
        records = super().load(key)
        return [records[index] for index in sorted(range(len(records)), key=str)]


@caught_by("order_ignores_sizes_and_freed_space")
class StoresLargeRecordsApart(Storage):
    def load(self, key):
        return sorted(super().load(key), key=lambda record: len(record) > 1000)


@caught_by("long_conversation_is_read_whole")
class ReadsOnePage(Storage):
    def load(self, key):
        return super().load(key)[:1000]


@caught_by("writes_ignore_the_clock")
class SortsByTimestamp(Storage):
    def add(self, key, messages):
        with self.edit(key) as records:
            records += ([time.time(), self.encode(message)] for message in messages)

    replace = add

    def load(self, key):
        return [record for _, record in sorted(super().load(key), key=lambda pair: pair[0])]


@caught_by("repeated_messages_are_kept")
class DropsRepeats(Storage):
    def load(self, key):
        return list(dict.fromkeys(super().load(key)))


@caught_by("unknown_conversation_is_empty")
class RaisesForUnknownKey(Storage):
    def load(self, key):
        if key not in self.list_keys():
            raise KeyError(key)
        return super().load(key)


@caught_by("clear_removes_one_whole_conversation", "portable_keys_stay_apart")
class ClearsByPrefix(Storage):
    def clear(self, key):
        for other in self.list_keys():
            if other.startswith(key):
                super().clear(other)


@caught_by("clear_removes_one_whole_conversation")
class ClearsOnePage(Storage):
    def clear(self, key):
        with self.edit(key) as records:
            del records[:25]


@caught_by("other_keys_are_exact_or_refused")
class StripsKeys(Storage):
    def encode_key(self, key):
        return json.dumps(key.strip())


class Cached(Storage):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.cache = {}

    def load(self, key):
        if key not in self.cache:
            self.cache[key] = super().load(key)
        return self.cache[key]

    def add(self, key, messages):
        self.cache.pop(key, None)
        super().add(key, messages)


@caught_by("handles_see_each_others_writes", "sync_and_async_see_each_other")
class NeverInvalidatesOnClear(Cached):
    pass


@caught_by("store_shares_nothing_with_replies")
class ReturnsCachedMessages(Cached):
    def read(self, key):
        return list(self.cache.setdefault((key,), super().read(key)))


@caught_by("store_shares_nothing_with_arguments")
class StampsArguments(Storage):
    def add(self, key, messages):
        super().add(key, messages)
        for message in messages:
            message.additional_kwargs["is_saved"] = True


@caught_by("texts_are_kept")
class NormalizesLineBreaks(Storage):
    def load(self, key):
        return [record.replace("\\r\\n", "\\n") for record in super().load(key)]


@caught_by("awkward_texts_are_exact_or_refused")
class StripsNul(Storage):
    def load(self, key):
        return [record.replace("\\u0000", "") for record in super().load(key)]


@caught_by("additional_kwargs_are_kept")
class DropsNoneValues(Storage):
    def read(self, key):
        messages = super().read(key)
        for message in messages:
            message.additional_kwargs.pop("none", None)
        return messages


@caught_by("refused_add_changes_nothing")
class LeavesPlaceholder(Storage):
    def add(self, key, messages):
        try:
            super().add(key, messages)
        except Exception:
            super().add(key, [type(messages[0])(content="")])
            raise


@caught_by("adds_race_each_other_and_a_clear", "first_adds_all_succeed")
class AddsWithoutTransaction(Storage):
    def add(self, key, messages):
        stored = self.read(key)
        time.sleep(0.002)
        self.replace(key, [*stored, *messages])


@caught_by("first_adds_all_succeed")
class CreatesAfterChecking(Storage):
    def add(self, key, messages):
        is_new = not self.load(key)
        time.sleep(0.002)
        with self.edit(key) as records:
            if is_new and records:
                raise KeyError(f"{key} already exists")
            records += map(self.encode, messages)


@caught_by("every_acknowledged_write_survives_a_kill")
class DefersClear(Storage):
    is_cleared = False

    def clear(self, key):
        self.is_cleared = True

    def load(self, key):
        return [] if self.is_cleared else super().load(key)
