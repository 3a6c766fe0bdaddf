import time

from langgraph.checkpoint.base import WRITES_IDX_MAP

from tests.frameworks.langgraph.faults.support import log_fault, table_fault
from tests.frameworks.langgraph.savers import LogSaver, TableSaver, get_key

WINDOW_SECONDS = 0.003


@table_fault("put_writes_belong_to_one_checkpoint")
class KeysWritesByChannel(TableSaver):
    def get_write_index(self, channel, index):
        return WRITES_IDX_MAP.get(channel, sum(channel.encode()))


@table_fault("put_writes_belong_to_one_checkpoint")
class AttachesWritesToTheLatest(TableSaver):
    def store_writes(self, key, rows):
        super().store_writes(next(iter(self.find_keys(*key[:2])), key), rows)


@table_fault("put_writes_keeps_a_long_batch_in_order")
class PadsIndexesToTwoDigits(TableSaver):
    def load_writes(self, key):
        writes = list(enumerate(super().load_writes(key)))
        return [write for _, write in sorted(writes, key=lambda item: f"{item[0]:02}")]


@table_fault(
    "get_tuple_sorts_writes_by_path_task_and_index",
    "get_delta_channel_history_sorts_parallel_writes",
)
class DropsTheTaskPath(TableSaver):
    def put_writes(self, config, writes, task_id, task_path=""):
        super().put_writes(config, writes, task_id)


@table_fault("put_writes_can_be_repeated_and_extended")
class IgnoresAKnownTask(TableSaver):
    def store_writes(self, key, rows):
        tasks = {task_id for task_id, _ in self.tables.writes.get(key, ())}
        super().store_writes(key, {slot: rows[slot] for slot in rows if slot[0] not in tasks})


@table_fault("put_writes_keeps_the_first_regular_write")
class LastWriteWins(TableSaver):
    def store_writes(self, key, rows):
        self.tables.writes.setdefault(key, {}).update(rows)


@table_fault("put_writes_replaces_special_writes", "graph_resumes_after_interrupts")
class IndexesSpecialWritesByPosition(TableSaver):
    def get_write_index(self, channel, index):
        return index


@table_fault("graph_resumes_after_an_error_and_forks")
class DropsErrors(TableSaver):
    def load_writes(self, key):
        return [write for write in super().load_writes(key) if write[1] != "__error__"]


@table_fault("refused_put_writes_changes_nothing")
class SerializesWhileStoring(TableSaver):
    def put_writes(self, config, writes, task_id, task_path=""):
        for count in range(len(writes)):
            super().put_writes(config, writes[: count + 1], task_id, task_path)


@table_fault("get_delta_channel_history_follows_the_parents")
class DeltaHistoryStartsAtTheLatest(TableSaver):
    def get_delta_channel_history(self, *, config, channels):
        config = {"configurable": config["configurable"] | {"checkpoint_id": None}}
        return super().get_delta_channel_history(config=config, channels=channels)


@table_fault("tasks_race_on_one_saver", "tasks_race_on_several_savers", racy=True)
class RewritesAllWrites(TableSaver):
    def put_writes(self, config, writes, task_id, task_path=""):
        stored = dict(self.tables.writes.get(get_key(config), {}))
        time.sleep(WINDOW_SECONDS)
        with self.tables.lock:
            self.tables.writes[get_key(config)] = stored
            super().put_writes(config, writes, task_id, task_path)


@table_fault("concurrent_first_writes_all_succeed", racy=True)
class CreatesItsTableTwice(TableSaver):
    has_table = False

    def put_writes(self, config, writes, task_id, task_path=""):
        if not self.has_table:
            time.sleep(WINDOW_SECONDS)
            if self.has_table:
                raise RuntimeError("the table already exists")
            self.has_table = True
        super().put_writes(config, writes, task_id, task_path)


@log_fault("tasks_race_in_several_processes")
class ChoosesRowIdsOutsideTheTransaction(LogSaver):
    def append(self, thread_id, entries):
        with self.connect() as connection:
            (last,) = connection.execute("SELECT coalesce(max(rowid), 0) FROM log").fetchone()
        time.sleep(WINDOW_SECONDS)
        with self.connect() as connection:
            connection.execute("DELETE FROM log WHERE rowid > ?", [last])
        super().append(thread_id, entries)


@log_fault("acknowledged_call_survives_a_kill")
class BuffersWrites(LogSaver):
    def put_writes(self, *arguments):
        vars(self).setdefault("buffer", []).append(arguments)

    def close(self):
        for arguments in vars(self).pop("buffer", ()):
            super().put_writes(*arguments)


@log_fault("killed_put_writes_is_whole_or_absent")
class CommitsEachWrite(LogSaver):
    def append(self, thread_id, entries):
        for entry in entries:
            super().append(thread_id, [entry])


@log_fault("killed_put_is_whole_or_absent")
class CommitsTheCheckpointBeforeItsValues(LogSaver):
    def put(self, config, checkpoint, *arguments):
        super().put(config, checkpoint | {"channel_values": {}}, *arguments)
        return super().put(config, checkpoint, *arguments)
