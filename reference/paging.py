"""Session listings: paginated, or most recent first."""

from collections.abc import Iterable, Mapping
from typing import Any

from sessiontck.reference.limits import check_integer, check_schema
from sessiontck.spec.contracts.session import SESSION_PAGE_SIZE, Page, PageOptions


def paginate(
    sessions: Mapping[str, Mapping[str, Any]],
    options: PageOptions,
    default_page_size: int = SESSION_PAGE_SIZE,
) -> Page[str]:
    """Return one page of ids. `sessions` maps each id to its metadata or its row."""
    check_schema("page-options", options)
    page, page_size = int(options["page"]), int(options.get("pageSize", default_page_size))
    sort_key = options.get("sortBy", "lastActiveAt")
    sign = 1 if options.get("order") == "asc" else -1
    # Ties are broken by id, so that no session is repeated or skipped between pages.
    ids = sorted(sessions, key=lambda id: (sign * sessions[id][sort_key], id))
    total_pages = (len(ids) + page_size - 1) // page_size
    return {
        "items": ids[page * page_size : (page + 1) * page_size],
        "total": len(ids),
        "page": page,
        "pageSize": page_size,
        "totalPages": total_pages,
        "hasNext": page + 1 < total_pages,
        "hasPrevious": page > 0,
    }


def list_recent_ids(sessions: Iterable[Mapping[str, Any]], limit: int) -> list[str]:
    """Return up to `limit` ids of non-empty, unarchived `sessions`, newest first, then by id."""
    active = [row for row in sessions if row["entryCount"] and not row.get("archived")]
    active.sort(key=lambda row: (-row["lastActiveAt"], row["id"]))
    return [row["id"] for row in active[: check_integer(limit, "the limit")]]
