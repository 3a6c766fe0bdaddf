"""Each schema is valid, has a description, and matches its vectors under both validators."""

import json

import jsonschema
import pytest

from sessiontck.spec.validation import SCHEMA_DIRECTORY, get_validator, load_schema

NAMES = sorted(path.stem for path in SCHEMA_DIRECTORY.glob("*.json"))


@pytest.mark.parametrize("name", NAMES)
def test_schema_is_2020_12_and_described(name):
    schema = load_schema(f"{name}.json")
    jsonschema.Draft202012Validator.check_schema(schema)
    assert schema["$schema"] == "https://json-schema.org/draft/2020-12/schema"
    assert schema["description"]
    assert "$id" not in schema  # With one, resolvers would fetch what it refers to.


@pytest.mark.parametrize("name", NAMES)
def test_vectors(name):
    vectors = json.loads(
        (SCHEMA_DIRECTORY.parent / "vectors/schemas" / f"{name}.json").read_bytes()
    )
    expected = {vector["description"]: vector["valid"] for vector in vectors}
    assert len(expected) == len(vectors)
    assert set(expected.values()) == {True, False}
    validator = get_validator(name)
    for is_valid in (lambda value: not validator.find_error(value), validator._detailed.is_valid):
        assert {vector["description"]: is_valid(vector["value"]) for vector in vectors} == expected
