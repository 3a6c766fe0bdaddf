"""The pytest entry point. Every pytest run imports it, so it only declares the options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("sessiontck", "conformance checks for session stores")
    group.addoption(
        "--sessiontck",
        action="append",
        default=[],
        metavar="TARGET",
        help="also run the checks on this adapter: a name, file.py:attribute or module:attribute",
    )
    group.addoption(
        "--sessiontck-profile", choices=("quick", "standard", "thorough"), default="standard"
    )
    group.addoption("--sessiontck-seed", type=int, default=0, metavar="N")
    group.addoption("--sessiontck-strict", action="store_true", help="a broken SHOULD fails")
    group.addoption("--sessiontck-only", action="append", default=[], metavar="REQUIREMENT")
    group.addoption("--sessiontck-corpus", action="append", default=[], metavar="FILE")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("sessiontck"):
        from sessiontck.conformance.runner.in_process import InProcessPlugin

        config.pluginmanager.register(InProcessPlugin(config))
