"""The transcripts that a record references, and the records that maintenance deletes."""

from collections.abc import Collection, Mapping

from sessiontck.spec.contracts.lifecycle import Record


def list_family_ids(record: Record) -> list[str]:
    """Return the distinct ids of the transcripts that `record` references."""
    ids = [record["sessionId"]]
    for checkpoint in record.get("compactionCheckpoints", ()):
        for side in ("preCompaction", "postCompaction"):
            ids.append(checkpoint.get(side, {}).get("sessionId"))
    ids += record.get("usageFamilySessionIds", ())
    return list(dict.fromkeys(filter(None, ids)))


def find_expired_keys(
    updated_at: Mapping[str, int],
    now: int,
    max_age_ms: int | None,
    max_records: int | None,
    keep: Collection[str],
) -> list[str]:
    """Return the keys to remove, oldest first. The keys in `keep` count towards `max_records`."""
    removable = sorted(updated_at.keys() - keep, key=lambda key: (updated_at[key], key))
    expired_count = excess_count = 0
    if max_age_ms is not None:
        expired_count = sum(now - updated_at[key] > max_age_ms for key in removable)
    if max_records is not None:
        excess_count = len(updated_at) - max_records
    return removable[: max(expired_count, excess_count)]
