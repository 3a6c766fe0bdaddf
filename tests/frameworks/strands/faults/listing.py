"""Repositories that get the order or a page of messages wrong."""

import pickle

from tests.frameworks.strands.faults.bases import TABLES, Table, memory_fault

LONG = "long_conversation_is_listed_in_order"
PAGING = "limit_and_offset_select_a_page"


@memory_fault(LONG)
class SortsIdsAsPaddedText(Table):
    def sort_keys(self, keys):
        return sorted(keys, key=lambda key: f"{key[-1]:02}")


@memory_fault(LONG)
class ReadsOnePage(Table):
    def sort_keys(self, keys):
        return sorted(keys)[:100]


@memory_fault("order_ignores_timestamps")
class SortsByCreatedAt(Table):
    def sort_keys(self, keys):
        return sorted(keys, key=lambda key: self.get_record(key).created_at)


@memory_fault("order_follows_the_ids", "updated_message_keeps_its_position")
class SortsByLatestWrite(Table):
    def put_record(self, key, record):
        super().put_record(key, record)
        self.rows[key] = self.rows.pop(key)

    def sort_keys(self, keys):
        return keys


@memory_fault("order_follows_the_ids")
class StopsAtGap(Table):
    def sort_keys(self, keys):
        return [key for index, key in enumerate(sorted(keys)) if key[-1] == index]


@memory_fault(PAGING, "random_programs", "agent_is_restored_as_it_was_saved")
class IgnoresOffsetWithoutLimit(Table):
    def select_page(self, keys, limit, offset):
        return keys if limit is None else keys[offset:][:limit]


@memory_fault(PAGING)
class LimitIsAnEndIndex(Table):
    def select_page(self, keys, limit, offset):
        return keys[offset:limit]


@memory_fault(PAGING)
class ZeroIsNoLimit(Table):
    def select_page(self, keys, limit, offset):
        return keys[offset:][: limit or None]


@memory_fault(PAGING)
class ReturnsIterator(Table):
    def list_messages(self, *ids, **paging):
        return iter(super().list_messages(*ids, **paging))


def damage_first_message(location, session_id):
    TABLES[location]["message", session_id, "default", 0] = b"damaged"


@memory_fault("limit_is_filled_past_an_unreadable_message", damage=damage_first_message)
class SkipsDamageAfterTheLimit(Table):
    def decode_record(self, data):
        return None if data == b"damaged" else pickle.loads(data)
