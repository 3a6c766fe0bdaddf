"""Builds spec/openapi.yaml from the table of routes: `python -m tests.remote.openapi`."""

from pathlib import Path

import yaml

from sessiontck.spec import routes
from sessiontck.spec.routes import JSON, LINKED, PROBLEM, ROUTES
from sessiontck.spec.validation import STRING, make_ref

FILE = Path(routes.__file__).with_name("openapi.yaml")

HEAD = """
openapi: 3.1.0
info:
  title: Session stores over HTTP
  version: "1"
  description: >-
    The routes of one store. An operationId names a contract and its operation, whose rules are in
    requirements/; those of HTTP itself are in requirements/http.md. Each path parameter is one
    percent-encoded segment of UTF-8. A client may repeat an operation marked x-repeatable.
servers:
  - url: http://127.0.0.1:8080/stores/{store}
    variables:
      store: {default: main, description: A store is empty until it is written.}
security:
  - bearer: []
tags:
  - {name: store, description: What every server has.}
  - {name: transcript, description: "Messages by session: the smallest conforming server."}
  - {name: snapshots, description: Whole sessions by workspace and id. A save replaces the whole.}
  - {name: rows, description: "Workspaces, sessions, entries and blobs."}
  - {name: lifecycle, description: "Records, the transcripts that they hold, and archives."}
"""

PROBLEMS = {
    "Absent": "There is no such item. The problem's kind is NotFound; any other 404 is a failure.",
    "Refused": (
        "Nothing was changed. 400 InvalidInput; 401 no valid token; 403 outside the token's "
        "scope; 404 NotFound, or with no kind an unknown path; 412 Conflict; 413 too large."
    ),
    "Failed": "500 Corrupt; 503 Unavailable. A write is whole or absent. Never due to bad input.",
}

NOTES = {
    "store.drop_scratch": "Removes the whole store if its name begins with tck_, else refuses.",
    "transcript.read": "An absent session is an empty list, never a 404.",
    "transcript.delete": "An absent session is no error.",
    "snapshots.list": "Every id, or with `page` one page of ids.",
    "snapshots.save": (
        "The body's id is the path's. Under `conflicts`, If-Match gives the one ETag that the "
        "client last saw; without it the client expects absence, and says so by If-None-Match. "
        "Where that no longer holds the reply is 412, unless the stored content is equal already."
    ),
    "rows.touch_session": "A field that is left out stays as it is.",
    "rows.load_entries_by_ids": "The body lists entry ids.",
    "rows.get_blobs": "The body lists hashes.",
}


def build_document():
    paths = {}
    for route in ROUTES.values():
        paths.setdefault(route.path, {})[route.method.lower()] = build_operation(route)
    components = {
        "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        "responses": {
            name: {"description": text, "content": {PROBLEM: {"schema": make_ref("problem")}}}
            for name, text in PROBLEMS.items()
        },
    }
    return rebase_references({**yaml.safe_load(HEAD), "paths": paths, "components": components})


def build_operation(route):
    result = {"operationId": route.id, "tags": [route.contract]}
    notes = [NOTES.get(route.id), route.optional and "Served only if the capabilities list it."]
    if description := " ".join(filter(None, notes)):
        result["description"] = description
    if route.repeatable:
        result["x-repeatable"] = True
    if parameters := [
        {
            "name": argument.name,
            "in": argument.location,
            "required": argument.required,
            "schema": argument.schema,
        }
        for argument in route.arguments
        if argument.location in ("path", "query", "header")
    ]:
        result["parameters"] = parameters
    if body := build_body_schema(route):
        result["requestBody"] = {"required": True, "content": {JSON: {"schema": body}}}
    problems = {"404": "Absent"} if route.absence else {}
    problems |= {"4XX": "Refused", "5XX": "Failed"}
    result["responses"] = {
        "200" if route.reply else "204": build_success_response(route),
        **{status: {"$ref": f"#/components/responses/{name}"} for status, name in problems.items()},
    }
    return result


def build_body_schema(route):
    if fields := [argument for argument in route.arguments if argument.location == "field"]:
        body = {
            "type": "object",
            "properties": {argument.name: argument.schema for argument in fields},
        }
        required = [argument.name for argument in fields if argument.required]
        return body | ({"required": required} if required else {})
    return next(
        (argument.schema for argument in route.arguments if argument.location == "body"), None
    )


def build_success_response(route):
    result = {"description": "The result." if route.reply else "Done."}
    if route.reply:
        result["content"] = {JSON: {"schema": route.reply}}
    if route.id in ("snapshots.load", "snapshots.save"):
        etag = {"description": "The revision. Required under `conflicts`.", "schema": STRING}
        result["headers"] = {"ETag": etag}
    if route.operation in (linked := LINKED.get(route.contract, ())):
        _, get_name, delete_name = linked
        follows = {get_name: [], delete_name: [get_name]}.get(
            route.operation, [get_name, delete_name]
        )
        if links := {
            name: build_link(route, ROUTES[f"{route.contract}.{name}"]) for name in follows
        }:
            result["links"] = links
    return result


def build_link(source, target):
    prefix = "path." if "{" in source.path else "body#/"
    names = [argument.name for argument in target.arguments if argument.location == "path"]
    parameters = {name: f"$request.{prefix}{name}" for name in names}
    return {"operationId": target.id, "parameters": parameters}


def rebase_references(value):
    """A copy whose references to schemas are relative to the document."""
    if isinstance(value, list):
        return [rebase_references(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: f"schemas/{item}" if key == "$ref" and item[0] != "#" else rebase_references(item)
        for key, item in value.items()
    }


def dump_yaml():
    body = yaml.safe_dump(build_document(), sort_keys=False, default_flow_style=None, width=100)
    return f"# Written from routes.py by `python -m tests.remote.openapi`.\n{body}"


if __name__ == "__main__":
    FILE.write_text(dump_yaml(), "utf-8")
