"""The store interface of LangGraph: `BaseCheckpointSaver`."""

import builtins
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from sessiontck.spec.codec import encode_object
from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import STRING, Schema, make_array, or_null

Config = dict[str, Any]
"""`{"configurable": {"thread_id": ..., "checkpoint_ns": ..., "checkpoint_id": ...}}`"""
Version = str | int | float
Write = tuple[str, Any]
"""A channel and a value."""


class CheckpointTuple(Protocol):
    config: Config
    checkpoint: dict[str, Any]
    metadata: dict[str, Any]
    parent_config: Config | None
    pending_writes: list[tuple[str, str, Any]] | None
    """A task id, a channel and a value."""


class Saver(Protocol):
    """A saver has these methods, or their async forms (`aput`), or both."""

    def put(
        self,
        config: Config,
        checkpoint: dict[str, Any],
        metadata: dict[str, Any],
        new_versions: dict[str, Version],
    ) -> Config:
        """Store a child of the checkpoint that `config` names, and return the child's config."""

    def put_writes(
        self, config: Config, writes: Sequence[Write], task_id: str, task_path: str = ""
    ) -> None:
        """Store the output of one task that ran from the checkpoint."""

    def get_tuple(self, config: Config) -> CheckpointTuple | None:
        """The checkpoint that `config` names, or else the latest of its namespace."""

    def get(self, config: Config) -> dict[str, Any] | None:
        """The `checkpoint` field of `get_tuple`."""

    def list(
        self,
        config: Config | None,
        *,
        filter: dict[str, Any] | None = None,
        before: Config | None = None,
        limit: int | None = None,
    ) -> builtins.list[CheckpointTuple]:
        """The matching checkpoints, newest first."""

    def get_next_version(self, current: Version | None, channel: None) -> Version:
        """A channel version above `current`. It has no async form."""

    def delete_thread(self, thread_id: str) -> None: ...

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None: ...

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None: ...

    def delete_for_runs(self, run_ids: Sequence[str]) -> None: ...

    def get_delta_channel_history(
        self, *, config: Config, channels: Sequence[str]
    ) -> Mapping[str, dict[str, Any]]:
        """By channel: its nearest stored value among the ancestors, and the writes since."""


def _make_object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _make_mapping(**properties: Schema) -> Schema:
    """The codec encodes any other object as one with a `$type`."""
    return _make_object(**properties) | {"not": {"required": ["$type"]}}


_CONFIG = _make_mapping(configurable=_make_mapping(thread_id={}, checkpoint_id={}))
_WRITE: Schema = {"type": ["array", "object"]}  # The codec encodes a tuple as an object.
_TUPLE = _make_object(
    config=_CONFIG,
    checkpoint=_make_mapping(id=STRING),
    metadata=_make_mapping(),
    parent_config=or_null(_CONFIG),
    pending_writes={"type": ["array", "object", "null"], "items": _WRITE},
    **{"$type": STRING},
)

OPERATIONS = {
    "put": Operation(_CONFIG, writes=True, async_name="aput"),
    "put_writes": Operation(writes=True, async_name="aput_writes"),
    "get_tuple": Operation(or_null(_TUPLE), async_name="aget_tuple"),
    "get": Operation(or_null(_make_mapping(id=STRING)), async_name="aget"),
    "list": Operation(make_array(_TUPLE), async_name="alist"),
    "get_next_version": Operation({"type": ["string", "number"]}),
    **{
        name: Operation(writes=True, optional=True, async_name=f"a{name}")
        for name in ("delete_thread", "copy_thread", "prune", "delete_for_runs")
    },
    "get_delta_channel_history": Operation(
        _make_mapping() | {"additionalProperties": _make_mapping(writes=make_array(_WRITE))},
        optional=True,
        async_name="aget_delta_channel_history",
    ),
}

CONTRACT = Contract(
    "langgraph",
    Saver,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    encode=encode_object,
    is_bridged=True,
)
