"""Sessions that strip, purge, cap or count wrongly."""

import json

from sessiontck.reference.session import Session, tree
from sessiontck.reference.session.message_bytes import estimate_bytes
from tests.faults.session_support import session_fault


@session_fault("strip_superseded_story")
class StripsWithoutAPredicate(Session):
    def record_compaction(self, summary, replacement):
        self._may_strip = self._may_strip or (lambda id: True)
        super().record_compaction(summary, replacement)


@session_fault("strip_superseded_story", "purge_story")
class IgnoresTheStripPredicate(Session):
    def set_replacement_strip_eligibility(self, predicate):
        self._may_strip = lambda id: True


@session_fault("a_refusing_predicate_outlasts_a_restore")
class RestoreDropsThePredicate(Session):
    def restore_entries(self, *arguments):
        super().restore_entries(*arguments)
        self._may_strip = None


@session_fault("stripping_spares_an_earlier_snapshot")
class StripsInPlace(Session):
    def _strip_entries(self, compactions):
        for entry in compactions:
            self._bytes -= estimate_bytes(entry)
            del entry["replacement"]
            entry["replacementStripped"] = True


@session_fault("purge_story")
class PurgeKeepsReplacements(Session):
    def _filter_strippable(self, entries):
        return []


@session_fault("purge_spares_branches_story")
class PurgesEveryAncestor(Session):
    def purge_cleared_history(self):
        all_entries, branch = self._entries, tree.index_entries(self.branch_entries())
        self._entries = dict(branch)
        result = super().purge_cleared_history()
        others = {id: entry for id, entry in all_entries.items() if id not in branch}
        self._entries |= others
        return result


@session_fault("cap_story")
class CapCountsBoundaries(Session):
    def cap_stored_history(self, max_messages, can_start=None):
        return self._apply_cap(len(self._entries) - max_messages, lambda entry: 1, can_start)


@session_fault("cap_bytes_story")
class ByteCapCutsAtTheLimit(Session):
    def cap_stored_history_by_bytes(self, max_bytes, can_start=None):
        return self._apply_cap(self._bytes - max_bytes + 1, estimate_bytes, can_start)


@session_fault("cap_aligns_story")
class ByteCapIgnoresThePredicate(Session):
    def cap_stored_history_by_bytes(self, max_bytes, can_start=None):
        return super().cap_stored_history_by_bytes(max_bytes)


@session_fault("cap_stops_story")
class CapCrossesTheCompaction(Session):
    def _apply_cap(self, excess, weight, can_start):
        result = super()._apply_cap(excess, weight, can_start)
        if result["activeOversized"] and self.message_count > 1:
            self._remove_message(
                next(entry for entry in self.entries() if entry["type"] == "message")
            )
        return result


@session_fault("cap_stops_story")
class CapProtectsOnlyTheLastEntry(Session):
    def _apply_cap(self, excess, weight, can_start):
        leaf, self._leaf_id = self._leaf_id, tree.resolve_leaf(self._entries, None)
        result = super()._apply_cap(excess, weight, can_start)
        self._leaf_id = leaf
        return result


@session_fault("a_cap_stops_at_a_leaf_that_is_a_clear")
class CapSkipsBoundariesFirst(Session):
    def _apply_cap(self, excess, weight, can_start):
        leaf = self._leaf_id
        if self._entries[leaf]["type"] == "clear":
            self._leaf_id = None
        result = super()._apply_cap(excess, weight, can_start)
        self._leaf_id = leaf
        return result


@session_fault("cap_stops_story")
class LimitedMeansOversized(Session):
    def _apply_cap(self, excess, weight, can_start):
        result = super()._apply_cap(excess, weight, can_start)
        return {**result, "activeOversized": result["boundaryLimited"]}


@session_fault("trim_forecast_story")
class ForecastNeedsACompaction(Session):
    def would_trim_touch_active_context(self, target):
        compacted = "summary" in self.build_context()
        return compacted and super().would_trim_touch_active_context(target)


@session_fault("trim_forecast_story")
class ForecastTrims(Session):
    def would_byte_trim_touch_active_context(self, target):
        touches = super().would_byte_trim_touch_active_context(target)
        self.cap_stored_history_by_bytes(target)
        return touches


@session_fault("content_is_counted_in_code_units")
class CountsCodePoints(Session):
    def append(self, message):
        super().append(message)
        self._bytes -= sum(ord(char) > 0xFFFF for char in json.dumps(message, ensure_ascii=False))


@session_fault("content_is_counted_in_code_units")
class IgnoresToolCalls(Session):
    def append(self, message):
        super().append({key: value for key, value in message.items() if key != "tool_calls"})


@session_fault("counters_equal_a_recount")
class StrippingFreesNoBytes(Session):
    def _strip_entries(self, compactions):
        super()._strip_entries(compactions)
        self._bytes += sum(map(estimate_bytes, compactions))


@session_fault("counters_equal_a_recount")
class RemoveLastKeepsTheCount(Session):
    def remove_last(self):
        count = self.message_count
        super().remove_last()
        self._metadata["messageCount"] = count


@session_fault("counters_start_again_at_a_restore")
class TrustsTheRestoredCount(Session):
    def restore_entries(self, entries, metadata, leaf_id=None):
        super().restore_entries(entries, metadata, leaf_id)
        self._metadata["messageCount"] = metadata["messageCount"]


@session_fault("reading_a_counter_walks_nothing")
class RecountsOnEveryRead(Session):
    @property
    def message_count(self):
        return len([entry for entry in self._entries.values() if entry["type"] == "message"])
