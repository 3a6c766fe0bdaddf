"""The HTTP API: its constants, and the routes of every contract that it carries."""

from importlib import import_module

from sessiontck.spec.registry import list_contract_names, load_contract
from sessiontck.spec.route import Route, make_route
from sessiontck.spec.validation import make_ref

MAX_BODY_BYTES = 256 * 2**20
JSON = "application/json"
PROBLEM = "application/problem+json"
SCRATCH_PREFIX = "tck_"
"""The name prefix of every store that the kit creates."""

_MODULES = {
    contract.name: import_module(contract.routes_module)
    for contract in map(load_contract, list_contract_names())
    if contract.routes_module
}

ROUTES: dict[str, Route] = {
    route.id: route
    for route in (
        make_route(None, "capabilities", "GET /capabilities", reply=make_ref("capabilities")),
        make_route(None, "drop_scratch", "DELETE /scratch", optional=True),
        *(route for module in _MODULES.values() for route in module.ROUTES),
    )
}

LINKED: dict[str, tuple[str, str, str]] = {
    name: module.LINKED_OPERATIONS for name, module in _MODULES.items()
}
"""Each contract that HTTP carries, with the operations that create, get and delete its resource."""
