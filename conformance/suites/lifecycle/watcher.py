"""Observing which paths Python code accesses, on any thread of this process.

Audit events report opens, scans and changes. There is none for `stat`, so those functions are
replaced temporarily, in every module that has a name for them.
"""

import errno
import gc
import os
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType
from typing import Any, NamedTuple

from sessiontck.conformance.harness.verdict import format_frames
from sessiontck.conformance.kit import Case

_AUDITED = {"open": 1, "sqlite3.connect": 1, "os.rename": 2, "os.link": 2} | {
    f"os.{name}": 1
    for name in ("listdir", "scandir", "mkdir", "remove", "rmdir", "chmod", "truncate", "utime")
}
"""Each event, with the number of its leading arguments that are paths."""

_PROBES = {
    os: ("stat", "lstat", "access", "readlink", "statvfs"),
    # These call `os.stat`, except where they are written in C.
    os.path: ("exists", "lexists", "isfile", "isdir", "islink"),
}


class PathAccess(NamedTuple):
    function: str
    path: str
    frames: list[str]


class PathWatcher:
    """Its audit hook cannot be removed, so checks share one through `get_path_watcher`."""

    def __init__(self) -> None:
        self._listener: Callable[[str, str], None] | None = None
        sys.addaudithook(self._handle_audit_event)

    @contextmanager
    def record_accesses(self, predicate: Callable[[str], bool]) -> Iterator[list[PathAccess]]:
        """Yield a list that collects each access to an absolute path that matches `predicate`."""
        accesses = []

        def record_access(function: str, path: str) -> None:
            if predicate(path):
                stack = traceback.walk_stack(sys._getframe())
                frames = [(f.f_code.co_filename, line, f.f_code.co_name) for f, line in stack]
                accesses.append(PathAccess(function, path, format_frames(frames[::-1])))

        probes = [
            _Probe(name, function, self._report_access)
            for module, names in _PROBES.items()
            for name in names
            if isinstance(function := getattr(module, name, None), BuiltinFunctionType)
        ]
        self._listener = record_access
        _rebind_globals([(probe.original, probe) for probe in probes])
        try:
            yield accesses
        finally:
            self._listener = None
            _rebind_globals([(probe, probe.original) for probe in probes])

    @contextmanager
    def fail_opens(self, paths: Collection[str]) -> Iterator[None]:
        """Make opening any of the absolute `paths` raise EIO. Unlike a file mode, it stops root."""

        def raise_on_open(function: str, path: str) -> None:
            if function == "open" and path in paths:
                raise OSError(errno.EIO, os.strerror(errno.EIO), path)

        self._listener = raise_on_open
        try:
            yield
        finally:
            self._listener = None

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._listener and event in _AUDITED:
            for path in arguments[: _AUDITED[event]]:
                self._report_access(event.removeprefix("os."), path)

    def _report_access(self, function: str, path: object) -> None:
        if (listener := self._listener) and isinstance(path, str | bytes | os.PathLike):
            listener(function, os.path.abspath(os.fsdecode(path)))  # noqa: PTH100


def get_path_watcher(case: Case[object]) -> PathWatcher:
    resources = case.runtime.resources
    watcher: PathWatcher = resources.get(PathWatcher) or PathWatcher()
    resources[PathWatcher] = watcher
    return watcher


class _Probe:
    """Replaces a built-in function, in sets such as `os.supports_dir_fd` too."""

    def __init__(
        self, name: str, original: Callable[..., Any], report: Callable[..., None]
    ) -> None:
        self.__name__, self.original, self._report = name, original, report

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self._report(self.__name__, arguments[0] if arguments else keywords.get("path"))
        return self.original(*arguments, **keywords)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original

    def __hash__(self) -> int:
        return hash(self.original)


def _rebind_globals(pairs: list[tuple[Any, Any]]) -> None:
    """Swap these values in the globals of every module, whether or not it is in `sys.modules`."""
    swaps = {id(old): new for old, new in pairs}
    for namespace in gc.get_referrers(*(old for old, _ in pairs)):
        if type(namespace) is dict and "__name__" in namespace and "__spec__" in namespace:
            for name, value in list(namespace.items()):
                if id(value) in swaps:
                    namespace[name] = swaps[id(value)]
