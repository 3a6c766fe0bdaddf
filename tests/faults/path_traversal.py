"""Stores whose guards let an id leave the location from a subdirectory."""

import os
from pathlib import Path
from urllib.parse import unquote

from sessiontck.adapters import builtin
from tests.faults import fault
from tests.faults.leases_support import FlockLeases
from tests.faults.transcript_bases import JsonLinesStore

traversal_fault = fault("transcript", caught_by=["ids_do_not_leave_the_location"])


def refuse_leading_step(id):
    if id.startswith(("/", "..")):
        raise ValueError("not an id")
    return id


@traversal_fault
class RefusesOnlyALeadingStep(JsonLinesStore):
    subdirectory, suffix = ".", ".jsonl"

    def sanitize_id(self, session_id):
        return refuse_leading_step(session_id)

    def get_path(self, session_id):
        directory = self.directory / self.subdirectory
        directory.mkdir(parents=True, exist_ok=True)
        return Path(os.path.normpath(directory / f"{self.sanitize_id(session_id)}{self.suffix}"))


@traversal_fault
class EscapesFromDeepInsideWithoutASuffix(RefusesOnlyALeadingStep):
    subdirectory, suffix = "v1/tenants/main/agents/default", ""

    def sanitize_id(self, session_id):
        if len(session_id) > 40:
            raise ValueError("too long")
        return refuse_leading_step(session_id)


@traversal_fault
class DecodesAfterItsGuard(RefusesOnlyALeadingStep):
    def sanitize_id(self, session_id):
        if "/" in session_id:
            raise ValueError("not an id")
        return unquote(session_id)


@traversal_fault
class StripsStepsOnce(RefusesOnlyALeadingStep):
    def sanitize_id(self, session_id):
        return session_id.replace("../", "").lstrip("/")


@traversal_fault
class StripsDotsToAnAbsolutePath(RefusesOnlyALeadingStep):
    def sanitize_id(self, session_id):
        if session_id.startswith("/"):
            raise ValueError("not an id")
        return session_id.replace("..", "")


@traversal_fault
class ComparesPathsByPrefix(RefusesOnlyALeadingStep):
    def sanitize_id(self, session_id):
        if not str((self.directory / session_id).resolve()).startswith(str(self.directory.parent)):
            raise ValueError("not an id")
        return session_id


@fault("lifecycle", caught_by=["transcript_ids_do_not_leave_the_location"])
def guards_only_its_keys(location):
    store = builtin.file.lifecycle(location)
    append_event = store.append_event
    (location / "active").mkdir(exist_ok=True)

    def mark_and_append(session_id, event):
        (location / "active" / f"{refuse_leading_step(session_id)}.mark").touch()
        append_event(session_id, event)

    store.append_event = mark_and_append
    return store


@fault("snapshots", caught_by=["workspace_keys_do_not_leave_the_location"])
def workspace_is_a_path(location, workspace="default"):
    return builtin.file.snapshots(location / "workspaces" / refuse_leading_step(workspace))


@fault("leases", caught_by=["lease_ids_do_not_leave_the_location"])
class LeaseIdIsAPath(FlockLeases):
    def get_path(self, session_id):
        (self.location / "locks").mkdir(exist_ok=True)
        return self.location / "locks" / f"{refuse_leading_step(session_id)}.lock"
