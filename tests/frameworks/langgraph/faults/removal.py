from tests.frameworks.langgraph.faults.support import table_fault
from tests.frameworks.langgraph.savers import TableSaver


@table_fault("delete_thread_removes_one_whole_thread", "prune_deletes_whole_threads")
class DeleteLeavesWrites(TableSaver):
    def delete_thread(self, thread_id):
        for key in self.find_keys(thread_id):
            del self.tables.checkpoints[key]


@table_fault("delete_thread_removes_one_whole_thread")
class DeletesByPrefix(TableSaver):
    def delete_thread(self, thread_id):
        for key in self.find_keys():
            if key[0].startswith(f"{thread_id}:"):
                super().delete_thread(key[0])
        super().delete_thread(thread_id)


@table_fault("delete_thread_may_be_the_first_call")
class DeletesOnlyWhatItWrote(TableSaver):
    has_written = False

    def put(self, *arguments):
        self.has_written = True
        return super().put(*arguments)

    def delete_thread(self, thread_id):
        if self.has_written:
            super().delete_thread(thread_id)


@table_fault("copy_thread_makes_an_independent_copy")
class CopySharesWrites(TableSaver):
    def copy_thread(self, source_thread_id, target_thread_id):
        super().copy_thread(source_thread_id, target_thread_id)
        for key in self.find_keys(source_thread_id):
            self.tables.writes[target_thread_id, *key[1:]] = self.tables.writes.get(key, {})


@table_fault("copy_thread_keeps_the_order_of_writes")
class CopyDropsTaskPaths(TableSaver):
    def copy_thread(self, source_thread_id, target_thread_id):
        super().copy_thread(source_thread_id, target_thread_id)
        for key in self.find_keys(target_thread_id):
            rows = self.tables.writes.get(key, {})
            rows.update({slot: ("", *row[1:]) for slot, row in rows.items()})


@table_fault("prune_keeps_the_latest_of_each_namespace", "delete_for_runs_removes_only_those_runs")
class DeletesInheritedValues(TableSaver):
    def delete_checkpoint(self, key):
        for channel, version in self.load_tuple(key).checkpoint["channel_versions"].items():
            self.tables.blobs.pop(self.get_blob_key(key, channel, version), None)
        super().delete_checkpoint(key)


@table_fault("prune_keeps_the_latest_of_each_namespace", "delete_for_runs_removes_only_those_runs")
class LeavesTheWritesOfRemovedCheckpoints(TableSaver):
    def delete_checkpoint(self, key):
        del self.tables.checkpoints[key]


@table_fault("delta_channel_survives_copying_and_pruning")
class PrunesDeltaChannels(TableSaver):
    def has_delta_channels(self, key):
        return False


@table_fault("delete_thread_removes_one_whole_thread")
class DeleteLeavesChannelValues(TableSaver):
    def delete_thread(self, thread_id):
        for key in self.find_keys(thread_id):
            del self.tables.checkpoints[key]
        for key in [key for key in self.tables.writes if key[0] == thread_id]:
            del self.tables.writes[key]
