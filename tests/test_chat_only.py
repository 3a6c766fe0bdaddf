"""`lacks=["any_json"]`: a store that takes only chat messages gets a true verdict."""

import json
from contextlib import closing

import pytest

from sessiontck import Adapter
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.runner.smoke import SmokeTester
from tests.correct.chat_only import ChatStore
from tests.faults import IN_MEMORY


class ChatList:
    """Keeps the role and the content of each message, and rejects any other message."""

    def __init__(self, location):
        self.sessions = {}

    def append(self, session_id, messages):
        rows = [self.encode_row(*ChatStore.validate(message)) for message in messages]
        self.sessions.setdefault(session_id, []).extend(rows)

    def read(self, session_id, last=None):
        rows = self.sessions.get(session_id, [])
        start = 0 if last is None else max(len(rows) - last, 0)
        return [self.decode_row(*row) for row in rows[start:]]

    def encode_row(self, role, content):
        return role, content

    def decode_row(self, role, content):
        return {"role": role, "content": content}


def make_altering_store(alter_text):
    class AltersText(ChatList):
        def encode_row(self, role, content):
            return role, alter_text(content)

    return AltersText


class ForgetsRoles(ChatList):
    def encode_row(self, role, content):
        return "user", content


class AddsField(ChatList):
    def decode_row(self, role, content):
        return {"role": role, "content": content, "id": 1}


class OmitsRoles(ChatList):
    def decode_row(self, role, content):
        return {"content": content}


class DropsRepeats(ChatList):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        self.sessions[session_id] = list(dict.fromkeys(self.sessions[session_id]))


class ReversesBatches(ChatList):
    def append(self, session_id, messages):
        super().append(session_id, messages[::-1])


class KeepsArguments(ChatList):
    def append(self, session_id, messages):
        self.sessions.setdefault(session_id, []).extend([message] for message in messages)

    def decode_row(self, message):
        return message


class IgnoresOtherKeys(ChatList):
    def append(self, session_id, messages):
        rows = [(message.get("role"), message.get("content")) for message in messages]
        self.sessions.setdefault(session_id, []).extend(rows)


class Unreachable(ChatList):
    def append(self, session_id, messages):
        raise ConnectionError


def run_checks(factory, selector, lacks=("any_json",), corpus=()):
    """Return the results of the selected quick checks, and the errors of the smoke tests."""
    adapter = Adapter("chat", transcript=factory, lacks=[*IN_MEMORY, "shared", *lacks])
    target, smoke_errors = Target("chat", adapter), []
    tester = SmokeTester(lambda *report: smoke_errors.append(report[2]), is_mandatory=True)
    checks = [check for check in list_checks("transcript") if check.matches(selector)]
    settings = Settings("quick", corpus=corpus)
    with create_scratch_directory() as directory, closing(target.runtime):
        results = [
            tester.execute_check(check, target, settings, directory)[0]
            for check in checks
            if check.profile == "quick"
        ]
    return results, smoke_errors


def test_correct_store_passes_and_other_json_is_not_tested():
    results, _ = run_checks(ChatList, "transcript")
    assert [result for result in results if "failure" in result] == []
    outcomes = {result["check"].partition(":")[2]: result["outcome"] for result in results}
    for variant in ("text", "line-breaks", "spaces", "punctuation", "text-like-data"):
        assert outcomes[f"ordinary_values_round_trip:{variant}"] == "passed"
    for variant in ("integers", "doubles", "keys", "empty-and-falsy", "conversation"):
        assert outcomes[f"ordinary_values_round_trip:{variant}"] == "unsupported"
    assert outcomes["awkward_values_are_exact_or_refused:nul"] == "passed"
    assert outcomes["awkward_values_are_exact_or_refused:deep"] == "unsupported"
    assert outcomes["big_integers_are_exact_or_refused"] == "unsupported"


@pytest.mark.parametrize(
    ("factory", "name"),
    [
        (make_altering_store(str.strip), "ordinary_values_round_trip:spaces"),
        (make_altering_store(str.upper), "append_adds_at_the_end"),
        (make_altering_store(lambda text: text[: 2**20 - 1]), "large_strings_round_trip:ascii"),
        (make_altering_store(lambda text: text.replace(" ", "")), "large_batch_round_trips"),
        (
            make_altering_store(lambda text: text.replace("\0", "")),
            "awkward_values_are_exact_or_refused:nul",
        ),
        (
            make_altering_store(lambda text: text.encode(errors="replace").decode()),
            "awkward_values_are_exact_or_refused:lone-surrogates",
        ),
        (ForgetsRoles, "ordinary_values_round_trip:conversation"),
        (ForgetsRoles, "sessions_are_separate"),
        (AddsField, "append_adds_at_the_end"),
        (OmitsRoles, "append_adds_at_the_end"),
        (DropsRepeats, "equal_messages_are_all_kept"),
        (DropsRepeats, "plain_programs"),
        (ReversesBatches, "append_adds_at_the_end"),
        (KeepsArguments, "changing_an_argument_changes_nothing_stored"),
        (KeepsArguments, "changing_a_reply_changes_nothing_stored"),
    ],
)
def test_wrong_store_is_caught(factory, name):
    (result,), _ = run_checks(factory, f"transcript:{name}")
    assert result["outcome"] == "failed"


def test_failure_shows_the_calls_that_the_store_received():
    (result,), _ = run_checks(ReversesBatches, "transcript:append_adds_at_the_end")
    assert result["failure"]["calls"][0] == 'append("s", [{"role": "user", "content": "text=one"}])'
    assert "text=T" in result["failure"]["hint"]


@pytest.mark.parametrize(("extra", "outcome"), [({}, "passed"), ({"id": 1}, "unsupported")])
def test_corpus_passes_only_if_all_of_it_is_sent(tmp_path, extra, outcome):
    path = tmp_path / "corpus.jsonl"
    path.write_text(json.dumps({"role": "user", "content": "a", **extra}))
    (result,), _ = run_checks(ChatList, "values.corpus", corpus=(str(path),))
    assert result["outcome"] == outcome


@pytest.mark.parametrize("factory", [ChatList, IgnoresOtherKeys])
def test_undeclared_chat_store_gets_the_hint_and_is_not_down(factory):
    (result,), smoke_errors = run_checks(factory, "transcript:append_adds_at_the_end", lacks=())
    assert 'lacks=["any_json"]' in result["failure"]["hint"]
    assert smoke_errors == [None]


@pytest.mark.parametrize("factory", [Unreachable, AddsField])
def test_store_that_fails_on_chat_messages_too_gets_no_hint(factory):
    (result,), _ = run_checks(factory, "transcript:append_adds_at_the_end", lacks=())
    assert "any_json" not in result["failure"].get("hint", "")


def test_only_a_transcript_can_lack_it():
    adapter = Adapter("chat", transcript=ChatList, rows=ChatList, lacks=["any_json"])
    assert adapter.has_guarantee("rows", "any_json")
    with pytest.raises(ValueError, match="any_json applies only to transcript, not to rows"):
        Adapter("chat", rows=ChatList, lacks=["rows.any_json"])
