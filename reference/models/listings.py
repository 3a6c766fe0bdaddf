"""Lists and pages of ids that are ordered by time, with ties in any order."""

from collections.abc import Mapping

from sessiontck.reference.models.base import expect, expect_same_items
from sessiontck.spec.values import Json


def expect_ranked(
    ids: list[str], times: Mapping[str, int], limit: int | None = None, descending: bool = True
) -> None:
    """Expect the first `limit` keys of `times`."""
    expected = sorted(times, key=times.__getitem__, reverse=descending)[:limit]
    if len(set(ids)) < len(ids) or list(map(times.get, ids)) != [times[id] for id in expected]:
        expect(ids, expected, "the list of ids")


def expect_pages(pages: list[Json], options: Json, metadata: Mapping[str, Json]) -> None:
    """Expect that `pages`, whose items are ids, hold each session once and in order."""
    size, total = options["pageSize"], len(metadata)
    for index, page in enumerate(pages):
        expected = {"total": total, "page": index, "pageSize": size}
        # A store may count its one empty page.
        expected["totalPages"] = len(pages) if total or page["totalPages"] == 1 else 0
        expected |= {"hasNext": index + 1 < len(pages), "hasPrevious": index > 0}
        expect({key: page[key] for key in expected}, expected, f"page {index}")
        expect(len(page["items"]), min(size, total - index * size), f"the length of page {index}")
    ids = [id for page in pages for id in page["items"]]
    expect_same_items(ids, metadata, "the ids on all the pages")
    times = {id: one[options.get("sortBy", "lastActiveAt")] for id, one in metadata.items()}
    expect_ranked(ids, times, descending=options.get("order") != "asc")
