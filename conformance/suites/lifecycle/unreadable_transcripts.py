"""Removing a record whose transcript cannot be read.

An adapter's damage hook need only know records, so the kit also finds the transcript in the
store's files by the text of its events, and damages that file or makes opening it fail.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from sessiontck.conformance.harness.files import read_files
from sessiontck.conformance.kit import BackendError, Unsupported, check, require, try_call
from sessiontck.conformance.suites.lifecycle.fixtures import (
    NEXT_RECORD,
    REMOVALS,
    LifecycleCase,
    Removal,
    make_record,
)
from sessiontck.conformance.suites.lifecycle.watcher import get_path_watcher
from sessiontck.spec.values import Json, same

_KEY, _SESSION_ID = "evicted", "unreadable"
_TEXTS = [f"the {ordinal} event of the transcript" for ordinal in ("first", "second", "third")]
_RECORD = make_record(_SESSION_ID, usage=["intact"])

_Injector = Callable[[LifecycleCase], AbstractContextManager[object]]


@check("lifecycle.unreadable-transcript", each=REMOVALS)
def unreadable_transcript_is_not_taken_for_empty(case: LifecycleCase, removal: Removal) -> None:
    injectors: list[_Injector] = []
    if case.adapter.get_damage_hook(case.contract):
        injectors += [partial(_call_hook, _SESSION_ID), partial(_call_hook, _KEY)]
    if case.has_guarantee("local_files") and case.has_guarantee("durable"):
        injectors += [partial(_overwrite_text, 1, b'"'), partial(_overwrite_text, 0, b"\xff")]
        injectors += [_fail_transcript_opens]
    was_tested = False
    for inject in injectors:
        with case.start_trial() as trial:
            was_tested |= _run_trial(trial, removal, inject)
    if not was_tested:
        raise Unsupported("neither a damage hook nor the kit can make one transcript unreadable")


def _run_trial(case: LifecycleCase, removal: Removal, inject: _Injector) -> bool:
    """False if the fault missed the transcript, or reached the record too."""
    store = case.open()
    store.append_event("intact", {"id": "e1"})
    for index, text in enumerate(_TEXTS):
        store.append_event(_SESSION_ID, {"id": f"e{index}", "text": text})
    store.put_record(_KEY, _RECORD)
    if is_durable := case.has_guarantee("durable"):
        case.close(store)
    with inject(case):
        try:
            store = case.open() if is_durable else case.reopen(store)
            if not same(store.get_record(_KEY), _RECORD):
                return False
        except BackendError:
            return False
        readable_count = len(_TEXTS) - 1
        with suppress(BackendError):
            readable_count = len(store.load_events(_SESSION_ID))
            require(readable_count, "load_events returned no events for an unreadable transcript")
        if readable_count == len(_TEXTS):
            return False
        paths_before = set(case.location.rglob("*"))
        try_call(removal.apply, store, _KEY, _RECORD, NEXT_RECORD)
    store = case.reopen(store)
    try:
        names = [item["name"] for item in store.list_archives() if item["sessionId"] == _SESSION_ID]
        copies: list[Json] = [store.load_events(_SESSION_ID), *map(store.read_archive, names)]
    except BackendError:
        return True  # It is still there, and still unreadable.
    # An archive may keep bytes that read_archive skips, or the file may have been set aside.
    new_paths = {path for text in _TEXTS for path in _find_files(case, text)} - paths_before
    copies += [path.read_text("latin-1") for path in new_paths if not path.name.endswith("-wal")]
    require(
        max(map(_count_texts, copies)) >= readable_count,
        f'{removal.operation} left the unreadable transcript "{_SESSION_ID}" neither live nor '
        "archived",
    )
    return True


def _count_texts(copy: Json) -> int:
    return sum(text in json.dumps(copy) for text in _TEXTS)


def _find_files(case: LifecycleCase, text: str) -> dict[Path, bytes]:
    files = read_files(case.location).items()
    return {case.location / name: data for name, data in files if text.encode() in data}


@contextmanager
def _call_hook(id: str, case: LifecycleCase) -> Iterator[None]:
    try_call(case.call_damage_hook, id)
    yield


@contextmanager
def _overwrite_text(index: int, byte: bytes, case: LifecycleCase) -> Iterator[None]:
    case.add_note(f"in the store's files, {byte!r} replaces one byte of the event e{index}")
    text = _TEXTS[index].encode()
    for path, data in _find_files(case, _TEXTS[index]).items():
        with suppress(PermissionError), path.open("r+b") as file:
            file.write(data.replace(text, byte + text[1:]))
    yield


def _fail_transcript_opens(case: LifecycleCase) -> AbstractContextManager[object]:
    case.add_note("until the removal ends, opening the transcript's file fails with EIO")
    return get_path_watcher(case).fail_opens(set(map(str, _find_files(case, _TEXTS[0]))))
