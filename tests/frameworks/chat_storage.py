"""The storage under the test stores of LangChain and LlamaIndex, and how they are run."""

import json
import sqlite3
from contextlib import closing, contextmanager
from functools import partial

import pytest

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from tests import timeouts
from tests.faults import fault
from tests.frameworks.servers import run_servers
from tests.frameworks.support import assert_matches_published, list_failed_musts

BRIDGE_SELECTORS = ("transcript.tail", "transcript.delete", "transcript.empty-append", "writes")
"""Transcript requirements that reach each part of a bridge."""


class Storage:
    """Correct: one SQLite row for each conversation. `encode` turns a message into JSON text."""

    def __init__(self, location, encode, decode):
        self.path, self.encode, self.decode = location / "chat.db", encode, decode
        with self.connect() as database:
            database.execute("CREATE TABLE IF NOT EXISTS chats (key PRIMARY KEY, records)")

    @contextmanager
    def connect(self):
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            yield database

    def encode_key(self, key):
        return json.dumps(key)

    def select_records(self, database, key):
        query = "SELECT records FROM chats WHERE key = ?"
        return json.loads((database.execute(query, [self.encode_key(key)]).fetchone() or ["[]"])[0])

    def load(self, key):
        with self.connect() as database:
            return self.select_records(database, key)

    @contextmanager
    def edit(self, key):
        """Yield the conversation's records, and store them as the block leaves them."""
        with self.connect() as database:
            database.execute("BEGIN IMMEDIATE")
            yield (records := self.select_records(database, key))
            database.execute("DELETE FROM chats WHERE key = ?", [self.encode_key(key)])
            if records:
                row = self.encode_key(key), json.dumps(records)
                database.execute("INSERT INTO chats VALUES (?, ?)", row)

    def read(self, key):
        return [self.decode(record) for record in self.load(key)]

    def add(self, key, messages):
        with self.edit(key) as records:
            records += map(self.encode, messages)

    def replace(self, key, messages):
        with self.edit(key) as records:
            records[:] = map(self.encode, messages)

    def clear(self, key):
        with self.edit(key) as records:
            records.clear()

    def pop(self, key, index):
        with self.edit(key) as records:
            is_present = -len(records) <= index < len(records)
            return self.decode(records.pop(index)) if is_present else None

    def list_keys(self):
        with self.connect() as database:
            return [json.loads(key) for (key,) in database.execute("SELECT key FROM chats")]


def caught_by(*check_names):
    """Mark a wrong class for `register_faults`."""

    def mark_class(wrong_class):
        wrong_class.check_names = check_names
        return wrong_class

    return mark_class


def register_faults(module, classes, bridge, open_store):
    """Register `open_store(wrong_class, ...)` in the globals `module`, for each marked class."""
    for wrong_class in list(classes):
        if isinstance(wrong_class, type) and "check_names" in vars(wrong_class):
            factory = partial(open_store, wrong_class)
            factory.__name__ = f"open_{wrong_class.__name__}"
            factory.__module__, module[factory.__name__] = module["__name__"], factory
            fault(bridge.__name__, bridge=bridge, caught_by=wrong_class.check_names)(factory)


def run_checks(target_name, contract, selectors=()):
    """Run the contract's quick checks, or those of `selectors`. Return the results by check id."""
    target, results = load_target(target_name), {}
    with create_scratch_directory() as directory, closing(target.runtime):
        for check in list_checks(contract):
            if check.profile == "quick" and any(map(check.matches, selectors or [contract])):
                settings = Settings(check.profile, 0, timeouts.TIMEOUT)
                results[check.id], _ = execute_check(check, target, settings, directory)
    return results


def assert_no_alarm(results):
    alarms = {
        check_id: result.get("failure") or result["reason"]
        for check_id, result in results.items()
        if result["outcome"] not in ("passed", "unsupported") or result.get("inconclusive")
    }
    if alarms:
        pytest.fail(json.dumps(alarms, indent=2))
    assert any(result["outcome"] == "passed" for result in results.values())


def assert_quick_checks_as_published(contract, example, directory, *selectors):
    """Judge `example` on its server, if it has one, with the contract's quick checks."""
    options = [f"--only={selector}" for selector in selectors or [contract]]
    with run_servers(*(name for name in ("postgres", "redis") if name in example)):
        failed = list_failed_musts(f"examples/{example}", directory, "--profile=quick", *options)
    assert_matches_published(failed, example)
