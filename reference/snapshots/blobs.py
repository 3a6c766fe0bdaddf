"""Content-addressed replacements, since each compaction repeats much of the previous one."""

import hashlib
import json

from sessiontck.reference import codec
from sessiontck.spec.contracts.rows import Blob, RowStore
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.values import Json, JsonObject

HASHES = "replacementHashes"


def serialise_message(message: Json) -> str:
    """Return canonical JSON: compact, with sorted keys and escaped lone surrogates."""
    codec.encode(message)  # Validates the message.
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return text.encode("utf-8", "backslashreplace").decode()


def hash_message_content(serialised: str) -> str:
    try:
        return f"sha256:{hashlib.sha256(serialised.encode()).hexdigest()}"
    except UnicodeEncodeError as error:
        raise InvalidInput("a lone surrogate has no UTF-8; serialise the message first") from error


def encode_replacement_to_blobs(entry_type: str, data: JsonObject, rows: RowStore) -> JsonObject:
    """Store the replacement's messages in `rows`, and return a copy of `data` with their hashes."""
    if entry_type != "compaction" or not isinstance(data.get("replacement"), list):
        return dict(data)
    contents = [serialise_message(message) for message in data["replacement"]]
    hashes = [hash_message_content(content) for content in contents]
    if distinct := dict(zip(hashes, contents, strict=True)):
        rows.put_blobs([Blob(hash=hash, content=content) for hash, content in distinct.items()])
    return {key: value for key, value in data.items() if key != "replacement"} | {HASHES: hashes}


def decode_replacement_from_blobs(entry_type: str, data: JsonObject, rows: RowStore) -> JsonObject:
    """Return a copy of `data` with its replacement inline, loading any blobs from `rows`."""
    hashes = data.get(HASHES)
    if entry_type != "compaction" or hashes is None or "replacement" in data:
        return dict(data)
    if not isinstance(hashes, list) or not all(isinstance(hash, str) for hash in hashes):
        raise Corrupt(f"a compaction's {HASHES} is not a list of hashes")
    contents = rows.get_blobs(list(dict.fromkeys(hashes))) if hashes else {}
    for hash in hashes:
        if hash not in contents:
            raise Corrupt(f"a compaction refers to the blob {hash!r}, which is not stored")
    messages = [codec.decode(contents[hash].encode("utf-8", "surrogatepass")) for hash in hashes]
    return {key: value for key, value in data.items() if key != HASHES} | {"replacement": messages}
