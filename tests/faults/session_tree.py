"""Sessions that grow, walk or restore their tree wrongly."""

from sessiontck.reference.session import Session, tree
from sessiontck.reference.sources import now_ms, random_id
from sessiontck.spec.errors import InvalidInput
from tests.faults.session_support import session_fault


@session_fault("each_message_is_a_child_of_the_last")
class DropsARepeatedMessage(Session):
    def append(self, message):
        if self.messages()[-1:] != [message]:
            super().append(message)


@session_fault("each_message_is_a_child_of_the_last")
class DropsNullFields(Session):
    def append(self, message):
        super().append({key: value for key, value in message.items() if value is not None})


@session_fault("appending_after_a_cap_or_a_restore_reuses_no_id")
class NumbersEntriesByCount(Session):
    def append(self, message):
        used_ids = {*self._entries, *self._children}
        self._new_id = lambda: next(f"e{n}" for n in range(999) if f"e{n}" not in used_ids)
        super().append(message)


@session_fault("move_leaf_story")
class AppendsToTheLastEntry(Session):
    def append(self, message):
        self._leaf_id = tree.resolve_leaf(self._entries, None)
        super().append(message)


@session_fault("times_come_from_the_clock")
class ReadsTheWallClock(Session):
    def clear_context(self, **options):
        self._clock = now_ms
        super().clear_context(**options)


@session_fault("times_are_in_milliseconds")
class CountsSeconds(Session):
    def append(self, message):
        self._clock = lambda: now_ms() // 1000
        super().append(message)


@session_fault("entry_ids_come_from_the_id_source")
class ForkDropsTheIdSource(Session):
    def restore_entries(self, *arguments):
        self._new_id = random_id
        super().restore_entries(*arguments)


@session_fault("branch_views_story")
class ShowsEveryBranch(Session):
    def messages(self):
        return tree.list_messages(self.entries())


@session_fault("branch_views_story", "times_come_from_the_clock")
class SortsByTime(Session):
    def entries(self):
        return sorted(super().entries(), key=lambda entry: entry["timestamp"])


@session_fault("visible_messages_story")
class CompactionHidesMessages(Session):
    def visible_messages(self):
        return self.build_context()["messages"]


@session_fault("context_story")
class LosesAnEmptySummary(Session):
    def build_context(self):
        return {key: value for key, value in super().build_context().items() if value != ""}


@session_fault("context_story")
class SummaryOutlivesAClear(Session):
    def build_context(self):
        summaries = [entry["summary"] for entry in self.branch_entries() if "summary" in entry]
        return {**super().build_context(), **({"summary": summaries[-1]} if summaries else {})}


@session_fault("context_story")
class ContextGrowsTheReplacement(Session):
    def build_context(self):
        context = super().build_context()
        active = tree.find_compaction(self._entries, self._leaf_id)
        if active and "replacement" in active:
            active["replacement"] = context["messages"]
        return context


@session_fault("compact_story")
class CompactsAnyCount(Session):
    def compact(self, summary, compacted_count):
        if not 1 <= compacted_count <= self.message_count:
            raise InvalidInput("out of range")
        self._add_entry("compaction", summary=summary, compactedCount=compacted_count)


@session_fault("record_compaction_story")
class CountsTheWholeBranch(Session):
    def record_compaction(self, summary, replacement):
        count = max(0, len(self.messages()) - len(replacement))
        self._add_entry(
            "compaction", summary=summary, compactedCount=count, replacement=replacement
        )


@session_fault("clear_story")
class ClearCountsAsACompaction(Session):
    def clear_context(self, **options):
        super().clear_context(**options)
        self._metadata["compactionCount"] += 1


@session_fault("clear_story")
class ClearAlwaysPurges(Session):
    def clear_context(self, **options):
        super().clear_context(purge=True)


@session_fault("remove_last_story")
class RemovesAParent(Session):
    def remove_last(self):
        self._children[self._leaf_id] = 0
        super().remove_last()


@session_fault("remove_last_story")
class RemovesTheNewestMessageAnywhere(Session):
    def remove_last(self):
        for entry in [entry for entry in self.entries() if entry["type"] == "message"][-1:]:
            self._remove_message(entry)
            self._leaf_id = entry.get("parentId")


@session_fault("move_leaf_story", "stripped_stays_inactive_story")
class BranchesAnywhere(Session):
    def branch(self, entry_id):
        self._leaf_id = entry_id


@session_fault("stripped_stays_inactive_story")
class RefusesAnyStrippedAncestor(Session):
    def branch(self, entry_id):
        if any(map(tree.is_stripped, tree.iter_ancestors(self._entries, entry_id))):
            raise InvalidInput("stripped")
        super().branch(entry_id)


@session_fault("no_fallback_leaf_needs_a_stripped_entry")
class FallsBackToAStrippedBranch(Session):
    def remove_last(self):
        self._remove_message(self._entries[self._leaf_id])
        self._leaf_id = tree.resolve_leaf(self._entries, None)


@session_fault("a_long_branch_is_walked_whole")
class WalksByRecursion(Session):
    def branch_entries(self):
        def list_ancestors(id):
            entry = self._entries.get(id)
            return [*list_ancestors(entry.get("parentId")), entry] if entry else []

        return list_ancestors(self._leaf_id)


@session_fault("a_long_branch_is_walked_whole")
class StopsWalkingAtAThousand(Session):
    def branch_entries(self):
        return super().branch_entries()[-1000:]


class UnvalidatedRestore(Session):
    def restore_entries(self, entries, metadata, leaf_id=None):
        self._entries, self._leaf_id = tree.index_entries(entries), leaf_id


@session_fault("a_cycle_is_refused")
class LoopsOnACycle(UnvalidatedRestore):
    def branch_entries(self):
        branch, id = [], self._leaf_id
        while id in self._entries:
            branch.append(self._entries[id])
            id = branch[-1].get("parentId")
        return branch[::-1]


@session_fault("a_cycle_is_refused")
class HidesACycle(UnvalidatedRestore):
    def build_context(self):
        return {"messages": tree.list_messages(self.entries())}


@session_fault("a_restored_session_is_the_same")
class RestoreDropsTheLeaf(Session):
    def restore_entries(self, entries, metadata, leaf_id=None):
        super().restore_entries(entries, metadata)


@session_fault("a_restored_session_is_the_same")
class SnapshotHoldsOneBranch(Session):
    def to_snapshot(self):
        return {**super().to_snapshot(), "entries": self.branch_entries()}


@session_fault("a_snapshot_does_not_follow_its_session")
class SnapshotSharesTheListOfEntries(Session):
    def to_snapshot(self):
        self._shared = super().to_snapshot()
        return self._shared

    def append(self, message):
        super().append(message)
        self._shared["entries"].append(self.entries()[-1])


@session_fault("unknown_and_falsy_fields_pass_through")
class RestoreTreatsZeroAsAbsent(Session):
    def restore_entries(self, entries, metadata, leaf_id=None):
        created = metadata["createdAt"] or self._clock()
        super().restore_entries(entries, {**metadata, "createdAt": created}, leaf_id)


@session_fault("the_last_entry_stands_in_for_the_leaf")
class KeepsADanglingLeaf(Session):
    def restore_entries(self, entries, metadata, leaf_id=None):
        super().restore_entries(entries, metadata, leaf_id)
        self._leaf_id = leaf_id or self._leaf_id


@session_fault("children_may_be_stored_before_their_parents")
class FindsParentsInOneBackwardPass(Session):
    def branch_entries(self):
        next_id, branch = self._leaf_id, []
        for entry in reversed(self.entries()):
            if entry["id"] == next_id:
                next_id = entry.get("parentId")
                branch.insert(0, entry)
        return branch
