"""The smoke test, one write and one read, which distinguishes a refusal from an outage.

Many checks allow a call to raise, so they would pass on a store that cannot be reached. The type
of the exception does not decide it: a racing write or a write to a full disk may raise anything,
and a server may reject one value by closing the connection.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sessiontck.conformance.harness.assertions import assert_json_equal, require
from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.chat_handle import ENCODING_HINT
from sessiontck.conformance.harness.check import Check
from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.suite import load_suite
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.report.model import Result, mark_inconclusive
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import deep_copy

_CONTENT = "smoke test"
_CHAT = [{"role": "user", "content": "question"}, {"role": "assistant", "content": "answer"}]
_FILLER = [{"content": "one"}, {"n": 2}]
_CHAT_ONLY_HINT = (
    "The store returns chat messages exactly, but not other JSON objects. "
    'If it is meant to take only chat messages, add lacks=["any_json"].'
)


class SmokeTester:
    """Runs checks, and the smoke test where a result depends on a working store."""

    def __init__(
        self,
        on_result: Callable[[str, str, str | None], None] = lambda *_: None,
        is_mandatory: bool = False,
    ) -> None:
        """`on_result` receives an adapter's name, a contract, and the error if the test failed.

        `is_mandatory` is for a run with a baseline, where a failure too needs a working store.
        """
        self._on_result = on_result
        self._is_mandatory = is_mandatory
        self._errors: dict[tuple[str, str], str | None] = {}
        self._is_chat_only: dict[str, bool] = {}

    def execute_check(
        self, check: Check, target: Target, settings: Settings, directory: Path, retry: bool = True
    ) -> tuple[Result, Exception | None]:
        key, runtime = (target.adapter.name, check.contract), target.runtime

        def run_probe(function: Callable[..., None], *arguments: Any) -> Result:
            probe = replace(
                check, function=function, arguments=arguments, needs=(), in_process=False
            )
            return execute_check(probe, target, settings, directory)[0]

        def is_chat_only() -> bool:
            if key[0] not in self._is_chat_only:
                self._is_chat_only[key[0]] = (
                    "failure" in run_probe(_assert_round_trip, _FILLER)
                    and run_probe(_assert_round_trip, _CHAT)["outcome"] == "passed"
                )
            return self._is_chat_only[key[0]]

        def run_smoke_test() -> None:
            outcome = run_probe(_write_and_read)
            error = outcome["failure"]["message"] if "failure" in outcome else outcome.get("reason")
            self._errors[key] = error
            self._on_result(*key, error)

        if self._is_mandatory and key not in self._errors:
            run_smoke_test()
        runtime.raised.clear()
        result, exception = execute_check(check, target, settings, directory)
        is_quick, has_connection_error = check.profile == "quick", "connection" in runtime.raised
        # A child process's exceptions are not in `raised`, and only a quick check has no child.
        needs_confirmation = result["outcome"] in ("passed", "warned") and (
            has_connection_error or not is_quick or (runtime.raised and exception is None)
        )
        is_outdated = key not in self._errors or (has_connection_error and not self._errors[key])
        if is_outdated and (needs_confirmation or self._is_mandatory):
            run_smoke_test()
        if needs_confirmation and (error := self._errors[key]):
            mark_inconclusive(result, f"the store fails a basic write and read: {error}")
            return result, None
        if needs_confirmation and has_connection_error and is_quick and retry:
            # An outage that has ended does not recur; a rejection of the check's input does.
            return self.execute_check(check, target, settings, directory, retry=False)
        if check.contract == "transcript" and "failure" in result and not check.is_user_check:
            if not target.adapter.has_guarantee(check.contract, "any_json"):
                if "expected" in result["failure"]:
                    result["failure"].setdefault("hint", ENCODING_HINT)
            elif target.adapter.in_process and is_chat_only():
                result["failure"]["hint"] = _CHAT_ONLY_HINT
        return result, exception


def _assert_round_trip(case: Case[Any], messages: list[Message]) -> None:
    view = case.open_view()
    view.append("s", deep_copy(messages))
    assert_json_equal(view.read("s"), messages)


def _write_and_read(case: Case[Any]) -> None:
    suite = load_suite(case.contract)
    if suite.smoke_test:
        suite.smoke_test(case.open())
    elif suite.view:
        view = case.open_view()
        view.append("s", [{"role": "user", "content": _CONTENT}])
        # A store that alters or adds fields still works well enough for a baseline.
        reply = view.read("s")
        require(_CONTENT in repr(reply), f"after one append, read returned {format_value(reply)}")
    else:
        case.open()
