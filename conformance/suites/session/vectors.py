"""Checks defined by test vectors, whose format `spec/vectors/README.md` describes."""

import json
import re

from sessiontck.conformance.kit import assert_json_equal, assert_raises, check, require, try_call
from sessiontck.conformance.suites.session.support import (
    SessionCase,
    assert_counters,
    create_session,
    pick_keys,
    restore_session,
)
from sessiontck.spec.contracts.session import SESSION_OPERATIONS, LiveSession
from sessiontck.spec.validation import SCHEMA_DIRECTORY
from sessiontck.spec.values import Json, JsonObject, deep_copy, same


def _load_vectors(*topics: str) -> dict[str, JsonObject]:
    paths = (SCHEMA_DIRECTORY.with_name("vectors") / f"session-{topic}.json" for topic in topics)
    vectors = [vector for path in paths for vector in json.loads(path.read_bytes())]
    return {re.sub(r"\W+", "-", vector["description"]): vector for vector in vectors}


_VECTORS = _load_vectors("views", "caps", "purge")


def run_vector(case: SessionCase, vector: JsonObject) -> None:
    session = restore_session(case, vector["entries"], vector.get("leafId"))
    initial_ids = {entry["id"] for entry in vector["entries"]}
    for step in vector["steps"]:
        if step.get("raises"):
            with assert_raises():
                _run_step(session, step)
        else:
            _assert_reply(step, _run_step(session, step), initial_ids)


def _run_step(session: LiveSession, step: JsonObject) -> Json:
    operation = getattr(session, step["call"])
    if SESSION_OPERATIONS[step["call"]].form == "attribute":
        return operation
    arguments = deep_copy(step.get("args", []))
    if "refuses" in step:
        arguments.append(lambda value: not any(same(value, other) for other in step["refuses"]))
    return operation(*arguments, **step.get("options", {}))


def _assert_reply(step: JsonObject, reply: Json, initial_ids: set[str]) -> None:
    if "returns" in step:
        # A write's result may have more fields than the vector lists.
        is_result = SESSION_OPERATIONS[step["call"]].writes and isinstance(reply, dict)
        actual = pick_keys(reply, step["returns"]) if is_result else reply
        assert_json_equal(actual, step["returns"])
    if "includes" in step:
        assert_json_equal(pick_keys(reply, step["includes"]), step["includes"])
    if "last" in step:
        require(reply, "the session has no entries")
        assert_json_equal(pick_keys(reply[-1], step["last"]), step["last"], "the last entry")
    if "ids" in step:
        ids = [entry["id"] if entry["id"] in initial_ids else "new" for entry in reply]
        assert_json_equal(ids, step["ids"], "the list of entry ids")
    if "stripped" in step:
        ids = [entry["id"] for entry in reply if "replacementStripped" in entry]
        assert_json_equal(ids, step["stripped"], "the list of stripped entries")


for _requirement in dict.fromkeys(vector["requirement"] for vector in _VECTORS.values()):
    # One check for each requirement: `session.cap-bytes` has the id `cap_bytes_story`.
    check(
        _requirement,
        name=f"{_requirement.removeprefix('session.').replace('-', '_')}_story",
        each={key: v for key, v in _VECTORS.items() if v["requirement"] == _requirement},
    )(run_vector)


@check("session.byte-estimate", each=_load_vectors("bytes"))
def content_is_counted_in_code_units(case: SessionCase, vector: JsonObject) -> None:
    session = create_session(case)
    session.append(deep_copy(vector["message"]))
    assert_json_equal(session.estimated_content_bytes, vector["bytes"])


@check("session.counters")
def counters_equal_a_recount(case: SessionCase) -> None:
    """Recount after each write of every vector, whether or not the write itself is correct."""
    for vector in _VECTORS.values():
        writes = [step for step in vector["steps"] if SESSION_OPERATIONS[step["call"]].writes]
        if writes:
            with case.start_trial() as trial:
                session = restore_session(trial, vector["entries"], vector.get("leafId"))
                for step in writes:
                    try_call(_run_step, session, step)
                    assert_counters(session)
