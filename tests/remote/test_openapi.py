"""The route table, the contracts, the client and openapi.yaml are consistent."""

import inspect
from importlib import import_module

import pytest
import schemathesis
import yaml

from sessiontck.adapters.remote import client
from sessiontck.spec.registry import load_contract
from sessiontck.spec.routes import LINKED, ROUTES
from sessiontck.spec.validation import load_schema
from tests.remote import openapi


def test_the_document_is_that_of_the_table():
    written = yaml.safe_load(openapi.FILE.read_bytes())
    assert written == openapi.build_document(), "run python -m tests.remote.openapi"


def test_the_document_is_valid_and_its_references_resolve():
    document = schemathesis.openapi.from_path(openapi.FILE)
    document.validate()
    assert len([result.ok() for result in document.get_all_operations()]) == len(ROUTES)


@pytest.mark.parametrize("contract", LINKED)
def test_every_required_operation_has_a_route(contract):
    required = {
        name
        for name, operation in load_contract(contract).operations.items()
        if not operation.optional
    }
    routed = {route.operation for route in ROUTES.values() if route.contract == contract}
    assert required - routed <= {"list_paginated"}  # It shares the route of `list`.


@pytest.mark.parametrize(
    ("contract", "protocol", "remote"),
    [
        ("transcript", "FullTranscriptStore", client.RemoteTranscripts),
        ("rows", "FullRowStore", client.RemoteRows),
        ("lifecycle", "LifecycleStore", client.RemoteLifecycle),
    ],
)
def test_the_client_and_the_routes_take_the_arguments_of_the_protocol(contract, protocol, remote):
    protocol_class = getattr(import_module(f"sessiontck.spec.contracts.{contract}"), protocol)
    for route in ROUTES.values():
        if route.contract == contract:
            names = list(inspect.signature(getattr(protocol_class, route.operation)).parameters)
            assert list(inspect.signature(getattr(remote, route.operation)).parameters) == names
            assert len(route.arguments) == len(names) - 1


def test_capabilities_can_name_each_optional_route():
    names = load_schema("capabilities.json")["properties"]["optional"]["items"]["enum"]
    assert set(names) == {route.id for route in ROUTES.values() if route.optional}
