"""File permissions, and removal of deleted text from the files."""

import os
import stat
import sys
from pathlib import Path

from sessiontck.conformance.harness.files import list_files, read_files, require_stored_files
from sessiontck.conformance.kit import Case, Unsupported, Violation, check
from sessiontck.conformance.suites.common.support import (
    make_large_messages,
    make_messages,
    make_random_text,
    try_delete,
    warm_caches,
)

_DEFAULT_UMASK = 0o022
_MAX_IGNORED_BYTES = 200
_SECRET = "wombat7secret3kept9here"


@check("privacy.file-modes", needs=["local_files"])
def files_are_private(case: Case) -> None:
    if sys.platform == "win32":
        raise Unsupported("this platform has no file modes")
    case.exits.callback(os.umask, os.umask(_DEFAULT_UMASK))
    case.location.chmod(0o755)
    view = case.open_view()
    for session_id in ("s", "s", "deleted"):
        view.append(session_id, make_messages(make_random_text(case, 2000)))
        _assert_private(case.location)
    # Enough for a store to compact or rotate its files.
    for _ in case.iterate_until_deadline(case.select_by_profile(8, 120, 400), seconds=2):
        view.append("s", make_messages(make_random_text(case, 3000)))
    case.trace.drain()
    case.add_note("many more appends")
    view.append("s", make_large_messages(case, make_random_text(case, 2000)))
    warm_caches(view, "s")
    _assert_private(case.location)
    try_delete(view, "deleted")
    _assert_private(case.location)
    case.close(view)
    require_stored_files(case.location)
    _assert_private(case.location)


def _assert_private(location: Path) -> None:
    for path, status in list_files(location):
        name = path.relative_to(location)
        # A directory without execute permission for others protects its contents.
        is_reachable = all((location / parent).stat().st_mode & 0o011 for parent in name.parents)
        if status.st_mode & 0o066 and status.st_size > _MAX_IGNORED_BYTES and is_reachable:
            raise Violation(
                f"{name} has mode {stat.S_IMODE(status.st_mode):03o} under umask 022",
                cause="file mode",
                hint="Create files with mode 600, or keep them in a directory with mode 700.",
            )


@check("privacy.deleted-text", needs=["local_files"])
def deleted_text_is_gone(case: Case) -> None:
    view = case.open_view()
    for _ in range(case.select_by_profile(3, 12, 60)):
        texts = [f"{_SECRET} {make_random_text(case, 200)}"] * 10
        view.append("deleted", make_messages(*texts, _SECRET * 400))
        view.append("kept", make_messages(make_random_text(case, 200)))
    case.close(view)
    require_stored_files(case.location)
    if not _find_secret(read_files(case.location)):
        raise Unsupported("the kit cannot find the text of a session in the store's files")
    view = case.open_view()
    view.append("deleted", make_large_messages(case, _SECRET) + make_messages(_SECRET))
    warm_caches(view, "deleted")
    view.delete("deleted")
    case.close(view)
    files = read_files(case.location)
    names, has_archive_files = _find_secret(files), any(map(view.is_archive, files))
    if names and view.archives_on_delete and not has_archive_files:
        raise Unsupported("the kit cannot distinguish the store's archives from its other files")
    for name in names:
        if not view.is_archive(name):
            raise Violation(
                f"{name} still holds the deleted session's text",
                cause="deleted text",
                hint="Remove or overwrite the bytes. On SQLite: PRAGMA secure_delete = ON.",
            )


def _find_secret(files: dict[str, bytes]) -> list[str]:
    return [name for name, data in files.items() if _SECRET.encode() in data]
