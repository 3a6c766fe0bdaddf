"""Checkpoints as the runtime builds them, and the form in which replies are compared."""

from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

from sessiontck.conformance.kit import Unsupported, require
from sessiontck.spec.contracts.langgraph import CheckpointTuple, Config, Saver, Version
from sessiontck.spec.values import Json

EMPTY = ...
"""As an update: the channel gets a new version and no value, as a consumed trigger does."""
SPECIAL_CHANNELS = ERROR, SCHEDULED, INTERRUPT, RESUME = (
    "__error__",
    "__scheduled__",
    "__interrupt__",
    "__resume__",
)
SUBGRAPH = "child:5f0c7c1e-2b7a-5d43-9c1f-0a6d3e8b4f21"
NESTED_SUBGRAPH = f"{SUBGRAPH}|inner:c41d9a70-6e35-5b18-8f02-7b9e1d4a6c53"
NAMESPACES = "", SUBGRAPH, NESTED_SUBGRAPH

_FORMAT_VERSION = 4
_FIELDS = "v", "id", "ts", "channel_values", "channel_versions", "versions_seen", "updated_channels"
_METADATA_KEYS = "source", "step", "parents", "run_id", "user"


@cache
def import_name(name: str) -> Any:
    """Return the object `module:attribute`. Raises `Unsupported` if it is not installed."""
    try:
        return resolve_name(name)
    except (ImportError, AttributeError):
        raise Unsupported(f"{name.replace(':', '.')} is not installed") from None


def make_config(thread_id: str, namespace: str | None = "", id: str | None = None) -> Config:
    """A key is omitted where its argument is None."""
    keys = {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": id}
    return {"configurable": {key: value for key, value in keys.items() if value is not None}}


def make_uuid(number: int) -> str:
    """A task id or a run id. They sort as their numbers do."""
    return str(UUID(int=number << 96 | number, version=4))


@dataclass
class Record:
    """The arguments of one `put`, and the writes that reads of that checkpoint must return."""

    thread_id: str
    namespace: str
    parent_id: str | None
    checkpoint: dict[str, Any]
    metadata: dict[str, Any]
    new_versions: dict[str, Version]
    writes: list[tuple[str, str, Any]] = field(default_factory=list)

    @property
    def id(self) -> str:
        return str(self.checkpoint["id"])

    @property
    def config(self) -> Config:
        return make_config(self.thread_id, self.namespace, self.id)

    def copy(self, **changes: Any) -> "Record":
        return replace(deepcopy(self), **changes)

    def make_arguments(self) -> tuple[Config, dict[str, Any], dict[str, Any], dict[str, Version]]:
        """Return copies, so that a saver that mutates its arguments changes no expectation."""
        config = make_config(self.thread_id, self.namespace, self.parent_id)
        # Older savers require `pending_sends`.
        checkpoint: dict[str, Any] = self.checkpoint | {"pending_sends": []}
        return deepcopy((config, checkpoint, self.metadata, self.new_versions))

    def describe(self) -> dict[str, Any]:
        """What `describe_tuple` must return for this checkpoint."""
        parent = self.parent_id and [self.thread_id, self.namespace, self.parent_id]
        return {
            "config": [self.thread_id, self.namespace, self.id],
            "checkpoint": self.checkpoint,
            "metadata": self.metadata,
            "parent_config": parent,
            "pending_writes": sort_writes(self.writes),
        }


def make_record(
    saver: Saver,
    parent: Record | str,
    updates: Mapping[str, Any] | None = None,
    namespace: str = "",
    **metadata: Any,
) -> Record:
    """Return a child of `parent`, or the first checkpoint of that thread id in `namespace`."""
    if isinstance(parent, str):
        thread_id, parent_id, step = parent, None, -1
        previous: dict[str, Any] = {"channel_values": {}, "channel_versions": {}}
    else:
        thread_id, namespace, parent_id = parent.thread_id, parent.namespace, parent.id
        previous, step = parent.checkpoint, parent.metadata["step"] + 1
    id = str(import_name("langgraph.checkpoint.base.id:uuid6")(clock_seq=step))
    updates = {"state": [f"value {id[9:13]}{id[15:18]}"]} if updates is None else updates
    versions = previous["channel_versions"]
    version = saver.get_next_version(max(versions.values(), default=None), None)
    new_versions = dict.fromkeys(updates, version)
    values = {**previous["channel_values"], **updates}
    checkpoint = {
        "v": _FORMAT_VERSION,
        "id": id,
        "ts": datetime.now(UTC).isoformat(),
        "channel_values": {name: value for name, value in values.items() if value is not EMPTY},
        "channel_versions": versions | new_versions,
        "versions_seen": {"__input__": {}, "agent": dict(versions)},
        "updated_channels": sorted(updates),
    }
    metadata = {"source": "loop" if parent_id else "input", "step": step, "parents": {}} | metadata
    checkpoint = select_fields(checkpoint)
    return Record(thread_id, namespace, parent_id, checkpoint, metadata, new_versions)


def select_fields(checkpoint: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that the installed release declares."""
    declared = import_name("langgraph.checkpoint.base:Checkpoint").__annotations__
    return {name: checkpoint[name] for name in _FIELDS if name in declared and name in checkpoint}


def sort_writes(writes: Iterable[Iterable[Any]] | None) -> list[list[Any]]:
    """Keep only the order of each task's regular writes: `langgraph.writes-order` has the rest."""

    def get_sort_key(write: list[Any]) -> list[str]:
        return [str(write[:1]), *(name for name in SPECIAL_CHANNELS if [name] == write[1:2])]

    return sorted(map(list, writes or ()), key=get_sort_key)


def describe_config(config: Config) -> list[Json]:
    keys = config["configurable"]
    return [keys["thread_id"], keys.get("checkpoint_ns", ""), keys["checkpoint_id"]]


def describe_tuple(item: CheckpointTuple | None, metadata_keys: Collection[str] = ()) -> Any:
    """Omit what a saver may add: metadata other than the usual keys and `metadata_keys`."""
    return item and {
        "config": describe_config(item.config),
        "checkpoint": select_fields(item.checkpoint),
        "metadata": {
            key: value
            for key, value in item.metadata.items()
            if key in _METADATA_KEYS or key in metadata_keys
        },
        "parent_config": item.parent_config and describe_config(item.parent_config),
        "pending_writes": sort_writes(item.pending_writes),
    }


def run_smoke_test(saver: Saver) -> None:
    record = make_record(saver, "s")
    saver.put(*record.make_arguments())
    require(saver.get_tuple(record.config), "after one put, get_tuple returned None")
