"""The fourth named case: at run time, a store never accesses the legacy directory."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sessiontck.conformance.kit import (
    BackendError,
    Inconclusive,
    Unsupported,
    Violation,
    assert_json_equal,
    check,
    require,
)
from sessiontck.conformance.suites.lifecycle.fixtures import (
    REMOVALS,
    LifecycleCase,
    RemovalOracle,
    make_record,
)
from sessiontck.conformance.suites.lifecycle.watcher import PathAccess, get_path_watcher
from sessiontck.spec.contracts.lifecycle import LifecycleStore

_KEY = "agent:main:telegram:group:42:topic:7"
_LEGACY_KEY = "agent:main:telegram:group:42:topic:8"
_CONTEXT = {"channel": "telegram", "to": "group:42", "threadId": 7}
_MARKER = "sqlite:main:"
_WITH_ROWS, _WITHOUT_ROWS = "talk", "silent"
_ARCHIVED = ".jsonl.deleted.2020-01-01T00-00-00.000Z"
_SUFFIXES = (".jsonl", "-topic-7.jsonl", ".trajectory.jsonl", ".trajectory-path.json", _ARCHIVED)
_HINT = "Only the importer reads legacy files. A topic lives in the route, and a marker is no path."

SessionFile = Callable[[Path, str], str]
_SESSION_FILES: dict[str, SessionFile] = {
    "marker": lambda directory, id: f"{_MARKER}{id}:{directory / 'sessions.json'}",
    "old-path": lambda directory, id: str(directory / f"{id}-topic-7.jsonl"),
}


@check("lifecycle.topic-key-no-jsonl", each=_SESSION_FILES)
def topic_key_ignores_decoy_files(case: LifecycleCase, session_file: SessionFile) -> None:
    """Observable for any store: its results, and the content of the decoy files."""
    directory = case.location / "sessions"
    decoys = _write_decoys(case, directory)

    def check_call(operation: str, reply: Any) -> None:
        if "decoy" in json.dumps(reply, default=repr):
            message = f"{operation} returned the content of a decoy file in sessions/"
            raise Violation(message, hint=_HINT)
        contents = {path.name: path.is_file() and path.read_bytes() for path in directory.glob("*")}
        for name in sorted(contents.keys() | decoys.keys()):
            verb = "created" if name not in decoys else "changed" if name in contents else "removed"
            require(contents.get(name) == decoys.get(name), f"{operation} {verb} sessions/{name}")

    _run_topic_scenario(case, session_file, check_call)


@check("lifecycle.topic-key-no-jsonl", each=_SESSION_FILES)
def topic_key_touches_no_legacy_file(case: LifecycleCase, session_file: SessionFile) -> None:
    """Observable for a store in this process: every path that it opens, lists or stats."""
    directory = case.location / "sessions"
    monitor = _AccessTimeMonitor(directory, list(_write_decoys(case, directory)))
    saw_store_io = False

    def is_legacy(path: str) -> bool:
        nonlocal saw_store_io
        saw_store_io = saw_store_io or path.startswith(f"{case.location}{os.sep}")
        # A look-up by a legacy name is wrong in any directory, and so is a marker used as a path.
        names = (f"{_WITH_ROWS}-topic-", f"{_WITHOUT_ROWS}-topic-", ".trajectory", _MARKER)
        return f"{path}{os.sep}".startswith(f"{directory}{os.sep}") or any(n in path for n in names)

    with get_path_watcher(case).record_accesses(is_legacy) as accesses:

        def check_call(operation: str, _reply: Any) -> None:
            if accesses:
                raise _make_access_violation(case, operation, accesses[0])
            if name := monitor.find_accessed_link():
                raise Violation(f"{operation} looked up sessions/{name}", hint=_HINT)

        _run_topic_scenario(case, session_file, check_call)
    if case.has_guarantee("local_files") and list(case.location.iterdir()) == [directory]:
        raise Inconclusive('the store has no files at its location; declare lacks=["local_files"]')
    if not (saw_store_io and case.has_guarantee("local_files")):
        raise Unsupported("the store does no file I/O through Python; only decoys were checked")


def _run_topic_scenario(
    case: LifecycleCase, session_file: SessionFile, check_call: Callable[[str, Any], None]
) -> None:
    """Call every operation on a topic key, for a session with rows and for one with none."""
    store = case.open()
    check_call("opening the store", None)
    oracle = RemovalOracle(case, store=_InspectingProxy(store, check_call))
    assert_json_equal(oracle.store.get_record(_LEGACY_KEY), None)
    assert_json_equal(oracle.store.resolve_route(_LEGACY_KEY), None)
    assert_json_equal(oracle.store.delete_record(_LEGACY_KEY), [])
    with suppress(BackendError):  # It may be no name that this store gives to an archive.
        oracle.store.read_archive(_WITH_ROWS + _ARCHIVED)
    for removal in REMOVALS.values():
        for id in (_WITHOUT_ROWS, _WITH_ROWS):
            file = session_file(case.location / "sessions", id)
            checkpoints = [{"preCompaction": {"sessionId": id, "sessionFile": file}}]
            fields = {"sessionFile": file, "compactionCheckpoints": checkpoints}
            oracle.put_record(_KEY, make_record(id, deliveryContext=_CONTEXT) | fields)
            assert_json_equal(oracle.store.load_events(id), [])
            if id == _WITH_ROWS:
                oracle.add_events(id)
            assert_json_equal(oracle.store.get_record(_KEY), oracle.records[_KEY])
            route = dict(oracle.store.resolve_route(_KEY) or {})
            assert_json_equal(route.get("deliveryContext"), _CONTEXT, "the route's deliveryContext")
            oracle.remove_record(removal, _KEY, archives=[id] if id == _WITH_ROWS else [])
    case.close(store)
    check_call("closing the store", None)


class _InspectingProxy:
    """Runs `check_call` after each operation, so that a failure names that operation."""

    def __init__(self, store: LifecycleStore, check_call: Callable[[str, Any], None]) -> None:
        self._store = store
        self._check_call = check_call

    def __getattr__(self, operation: str) -> Callable[..., Any]:
        def call_and_check(*arguments: Any, **keywords: Any) -> Any:
            reply = getattr(self._store, operation)(*arguments, **keywords)
            self._check_call(operation, reply)
            return reply

        return call_and_check


def _write_decoys(case: LifecycleCase, directory: Path) -> dict[str, bytes]:
    """Write every kind of legacy file to `directory`. Return their contents by name."""
    index = {key: make_record("decoy", sessionFile="decoy.jsonl") for key in (_KEY, _LEGACY_KEY)}
    decoys = {"sessions.json": json.dumps(index).encode()}
    for id in (_WITH_ROWS, _WITHOUT_ROWS):
        lines = [{"type": "session", "id": id}, {"type": "message", "id": "d1", "text": "decoy"}]
        content = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        decoys |= {id + suffix: content for suffix in _SUFFIXES}
    directory.mkdir()
    for name, content in decoys.items():
        (directory / name).write_bytes(content)
    case.add_note(f"sessions/ holds decoys: {', '.join(list(decoys)[:4])} and more")
    return decoys


class _AccessTimeMonitor:
    """Replaces the decoys by symbolic links, to detect I/O outside Python.

    Linux updates a link's access time whenever it is followed, even by a `stat`.
    """

    def __init__(self, directory: Path, names: list[str]) -> None:
        self._links = [directory / name for name in names] if sys.platform == "linux" else []
        self._lstat = os.lstat  # Taken before the watcher replaces it.
        for link in self._links:
            target = link.rename(link.with_name(f".{link.name}.target"))
            link.symlink_to(target.name)
            os.utime(link, (0, 0), follow_symlinks=False)

    def find_accessed_link(self) -> str | None:
        return next((link.name for link in self._links if self._lstat(link).st_atime), None)


def _make_access_violation(case: LifecycleCase, operation: str, access: PathAccess) -> Violation:
    path = access.path.replace(f"{case.location}{os.sep}", "")
    if _MARKER in path:
        path = f"the marker {path[path.index(_MARKER) :]}"
    message = f"{operation} called {access.function} on {path}"
    violation = Violation(message, hint=_HINT, cause=f"{access.frames[-1:]}")
    violation.frames = access.frames
    return violation
