"""The lifecycle checks raise no false alarm, and pass nothing that they could not observe."""

import asyncio
import json
import os
import re

import pytest

from sessiontck import Adapter
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.lifecycle.watcher import PathWatcher
from sessiontck.reference.lifecycle import MemoryLifecycle
from sessiontck.spec.contracts.lifecycle import OPERATIONS
from tests.faults.lifecycle_support import JsonFileStore, damage_record
from tests.timeouts import make_settings


class Strict:
    """Async, takes portable ids only, sorts keys, lists backwards and adds fields to archives."""

    def __init__(self, location):
        self.plain = JsonFileStore(location)

    def __getattr__(self, name):
        if name not in OPERATIONS:
            raise AttributeError(name)

        async def call_operation(*arguments, **keywords):
            await asyncio.sleep(0)
            ids = [item for item in arguments if isinstance(item, str)]
            if not all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}", id) for id in ids):
                raise ValueError("not a portable id")
            reply = getattr(self.plain, name)(*arguments, **keywords)
            if name in ("list_archives", "delete_record", "maintain"):
                reply = [archive | {"by": name} for archive in reply]
            if name.startswith("list_") or name == "reset_record":
                reply = reply[::-1]
            return json.loads(json.dumps(reply, sort_keys=True))

        return call_operation


strict = Adapter("strict", lifecycle=Strict, damage=damage_record)
undamaged = Adapter("undamaged", lifecycle=JsonFileStore, damage=lambda location, key: None)
fileless = Adapter("fileless", lifecycle=lambda location: MemoryLifecycle())


def run_checks(adapter, selector):
    target = load_target(f"tests.lifecycle.test_checks:{adapter}")
    with create_scratch_directory() as directory:
        return {
            check.id: execute_check(check, target, make_settings(), directory)[0]["outcome"]
            for check in list_checks("lifecycle")
            if check.requirement.startswith(selector)
        }


def test_correct_store_unlike_ours_passes_every_check():
    outcomes = run_checks("strict", "lifecycle.")
    assert len(outcomes) > 100
    # It keeps everything in one file, so it is slow and no transcript can be damaged alone.
    assert outcomes.pop("lifecycle:cost_ignores_other_records") == "warned"
    for removal in ("delete", "reset", "maintain"):
        check_id = f"lifecycle:unreadable_transcript_is_not_taken_for_empty:{removal}"
        assert outcomes.pop(check_id) == "unsupported"
    allowed = {"passed"} if os.name == "posix" else {"passed", "unsupported"}
    assert {id: outcome for id, outcome in outcomes.items() if outcome not in allowed} == {}


def test_watching_is_not_tested_where_no_io_is_seen():
    outcomes = run_checks("fileless", "lifecycle.topic-key-no-jsonl")
    assert {(id.split(":")[1], outcome) for id, outcome in outcomes.items()} == {
        ("topic_key_ignores_decoy_files", "passed"),
        ("topic_key_touches_no_legacy_file", "unsupported"),
    }


def test_damage_that_leaves_the_record_readable_is_not_tested():
    for requirement in ("lifecycle.unreadable-record", "lifecycle.unreadable-protects"):
        assert set(run_checks("undamaged", requirement).values()) == {"unsupported"}


def test_watcher_restores_replaced_functions(tmp_path):
    original, record_accesses = os.stat, PathWatcher().record_accesses
    with pytest.raises(KeyError), record_accesses(lambda path: path == str(tmp_path)) as accesses:
        assert (os.stat in os.supports_fd) == (original in os.supports_fd)
        tmp_path.exists()
        raise KeyError
    tmp_path.exists()
    assert os.stat is original
    assert len(accesses) == 1
