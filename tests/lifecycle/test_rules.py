"""The pure rules, against their vectors."""

import json
from importlib.resources import files

import pytest

from sessiontck.reference.lifecycle.families import list_family_ids
from sessiontck.reference.lifecycle.markers import format_marker, parse_marker
from sessiontck.spec.errors import InvalidInput


def parametrize_vectors(name):
    vectors = json.loads(files("sessiontck.spec").joinpath("vectors", name).read_bytes())
    return pytest.mark.parametrize("vector", vectors, ids=lambda vector: vector["description"])


@pytest.mark.requirement("lifecycle.family-order")
@parametrize_vectors("families.json")
def test_family(vector):
    assert list_family_ids(vector["record"]) == vector["family"]


@pytest.mark.requirement("lifecycle.markers")
@parametrize_vectors("markers.json")
def test_marker(vector):
    assert parse_marker(vector["text"]) == vector["marker"]
    if marker := vector["marker"]:
        parts = marker["agentId"], marker["sessionId"], marker["storePath"]
        assert format_marker(*parts) == vector["text"]


def test_format_marker_rejects_empty_field():
    with pytest.raises(InvalidInput):
        format_marker("main", "", "/db")
