"""Repositories that lose a write in a race or a crash."""

import pickle
import time

from tests.frameworks.strands.faults.bases import Files, Table, file_fault, memory_fault


@memory_fault("writers_of_different_agents_all_succeed", racy=True)
class RewritesAllRows(Table):
    def put_record(self, key, record):
        rows = self.rows | {key: self.encode_record(record)}
        time.sleep(0.001)
        self.rows.update(rows)
        for other in set(self.rows) - set(rows):
            self.rows.pop(other, None)


@file_fault(
    "read_during_a_write_gives_a_whole_record", "killed_update_is_whole_or_absent", racy=True
)
class DeletesBeforeWriting(Files):
    def write_file(self, path, data):
        path.unlink(missing_ok=True)
        super().write_file(path, data)


@file_fault("update_on_a_full_disk_loses_nothing")
class WritesInPlace(Files):
    def write_file(self, path, data):
        path.write_bytes(data)


@file_fault("acknowledged_update_survives_a_kill")
class FlushesUpdatesOnClose(Files):
    def __init__(self, location):
        super().__init__(location)
        self.pending = {}

    def replace_record(self, key, record):
        self.pending[key] = pickle.dumps(record)

    def close(self):
        for key, data in self.pending.items():
            super().replace_record(key, pickle.loads(data))


@file_fault("first_writers_of_a_repository_race", racy=True)
class ChecksBeforeCreatingItsDirectory(Files):
    def __init__(self, location):
        super().__init__(location / "records")
        if not self.location.exists():
            time.sleep(0.005)
            self.location.mkdir()
