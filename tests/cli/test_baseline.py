import re

import pytest

from sessiontck.conformance.harness.check import list_all_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.report.model import get_exit_status, make_empty_report
from sessiontck.conformance.runner.baseline import Baseline
from sessiontck.conformance.runner.stability import is_nondeterministic
from tests.cli.user import ABSENT, ORDER, ORDER_REQUIREMENT, select_only

HANGS_ON_SECOND_MESSAGE = """
import stores
class Store(stores.Store):
    def read(self, *arguments):
        messages = super().read(*arguments)
        return stores.DEEDS["hang"]() if messages[1:] else messages
adapter = stores.adapter("mine", Store)
"""
ERASES_CONTENT = """
import os, uuid, stores
class Store(stores.Store):
    def read(self, *arguments):
        messages = super().read(*arguments)
        for message in messages[1:int(os.environ["DAMAGED"]) + 1]:
            message["content"] = None
        extra = {"at": uuid.uuid4().hex[:7] + "x", "file": str(os.environ["TMPDIR"])}
        return [message | extra for message in messages]
adapter = stores.adapter("mine", Store)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.txt"


def run_gate(
    path, outcomes, *, adapter="mine", updating=False, strict=False, signature=None, **settings
):
    """The report of a run on Linux whose checks have these outcomes."""
    baseline = Baseline(path, updating)
    report = {**make_empty_report(Settings(strict=strict, **settings)), "complete": True}
    for check, outcome in outcomes.items():
        result = {"adapter": adapter, "check": check, "outcome": outcome, "platform": "linux"}
        failure = {"message": "it broke", "signature": signature or {"kind": "violation"}}
        result |= {"requirements": ["a.b"], "failure": failure}
        baseline.match_result(result, report)
        report["results"].append(result)
    baseline.finish_run(report)
    return report


def test_a_team_adopts_the_gate(user):
    user.write("pyproject.toml", '[tool.sessiontck]\ntargets = ["mine.py"]\nbaseline = "known"\n')
    known, chosen = user.directory / "known", select_only(ORDER, ABSENT)

    def run_gate_on(store, *options):
        user.write("mine.py", f"import stores\nadapter = stores.adapter('mine', stores.{store})\n")
        return user.run(*chosen, *options)

    assert run_gate_on("Backwards", "--update-baseline").status == 0
    fields = """kind="violation" after="A.read('s')" difference="order\""""
    assert f"\nmine {ORDER} {fields}  # {ORDER_REQUIREMENT}: " in known.read_text()
    completed = run_gate_on("Backwards", "-x")
    assert (completed.status, completed.outcomes) == (0, ["known", "passed"])
    assert "NO NEW FAILURE" in completed.output
    completed = run_gate_on("Empty", "-x")
    assert (completed.status, completed.outcomes) == (1, ["failed"])
    completed = run_gate_on("Store")
    assert completed.status == 1
    assert f"STALE known:2: mine now passes {ORDER}" in completed.output


def test_a_gate_can_be_set_up_for_a_store_with_known_hangs(user):
    checks = [f"transcript:order_ignores_what_messages_hold:{n}" for n in ("timestamps", "dates")]
    user.write("mine.py", HANGS_ON_SECOND_MESSAGE)
    arguments = "mine.py", *select_only(*checks, ORDER), "--baseline=known", "--timeout=2", "-n1"
    for options in (["--update-baseline"], []):
        completed = user.run(*arguments, *options)
        assert (completed.status, completed.outcomes) == (0, ["known"] * 3)
    assert (user.directory / "known").read_text().count('kind="hang" operation="read"') == 3


@pytest.mark.parametrize(
    ("marks", "outcome", "becomes", "status"),
    [
        ("", "failed", "known", 0),
        ("", "warned", "known", 0),
        ("", "passed", "passed", 1),
        ("", "unsupported", "unsupported", 0),
        ("", "error", "error", 2),
        ("flaky", "failed", "known", 0),
        ("flaky", "passed", "passed", 0),
        ("linux", "failed", "known", 0),
        ("linux", "passed", "passed", 1),
        ("[linux] [flaky]", "passed", "passed", 0),
        ("win32", "failed", "failed", 1),
        ("win32", "passed", "passed", 0),
    ],
)
def test_what_a_line_does(path, marks, outcome, becomes, status):
    path.write_text(f"mine {ORDER} {marks} # it's #1\n")
    report = run_gate(path, {ORDER: outcome}, strict=True)
    assert (report["results"][0]["outcome"], get_exit_status(report)) == (becomes, status)


def test_a_line_suppresses_only_its_own_adapter(path):
    path.write_text(f"theirs {ORDER}\n")
    assert get_exit_status(run_gate(path, {ORDER: "failed"})) == 1


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_updating_touches_only_the_stale_and_the_new(path, mark, ending):
    kept = [
        "# Reviewed in spring",
        "",
        '  mine\tstill kind="violation"   # ticket 7 \u2028é',
        "mine racy flaky",
        "mine fixed win32",
        "mine not-run",
        "mine untested",
        "theirs fixed",
    ]
    path.write_bytes((mark + ending.join(["mine fixed # gone", *kept])).encode())
    path.chmod(0o640)
    mode = path.stat().st_mode
    outcomes = {"still": "failed", "racy": "passed", "fixed": "passed", "untested": "unsupported"}
    outcomes |= {"new": "failed", "minor": "warned"}
    assert get_exit_status(run_gate(path, outcomes, updating=True)) == 0
    lines = [*kept, 'mine new kind="violation"  # a.b: it broke', ""]
    assert path.read_bytes() == (mark + ending.join(lines)).encode()
    assert path.stat().st_mode == mode
    assert list(path.parent.iterdir()) == [path]
    assert get_exit_status(run_gate(path, outcomes)) == 0


@pytest.mark.parametrize("name", ["my store", "#1", '"a"', "a#b", "é\\", "a\nb\ud800"])
def test_any_adapter_name_survives_the_file(path, name):
    run_gate(path, {ORDER: "warned"}, adapter=name, updating=True, strict=True)
    assert run_gate(path, {ORDER: "failed"}, adapter=name)["results"][0]["outcome"] == "known"


def test_a_line_for_no_check_is_named(path):
    path.write_text(f"mine {ORDER}x\nmine {ABSENT}\nmine {ORDER_REQUIREMENT}\n")
    misspelt, requirement = run_gate(path, {ORDER: "passed"})["notes"]
    assert misspelt.endswith(f"known.txt:1: unknown check '{ORDER}x'. Did you mean '{ORDER}'?")
    assert f"known.txt:3: {ORDER_REQUIREMENT} is a requirement" in requirement


def test_many_such_lines_are_named_by_number(path):
    path.write_text("".join(f"mine renamed:{number}\n" for number in range(6)))
    *described, rest = run_gate(path, {ORDER: "passed"})["notes"]
    assert len(described) == 3
    assert rest.endswith("known.txt: these lines name no check either: 4, 5, 6")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"mine", "does not name an adapter and a check"),
        (b"mine # a:b", "does not name an adapter and a check"),
        (b'"mine a:b', "does not name an adapter and a check"),
        (b"mine a:b flakey", "Did you mean 'flaky'?"),
        (b"mine a:b forgot the hash", "unknown mark 'forgot'"),
        (b'mine a:b raisd="X"', "Did you mean 'raised'?"),
        (b'mine raised="X"', "does not name an adapter and a check"),
        (b"mine a:b linux darwin", "a line of its own"),
        (b"mine a:b # caf\xe9", "not UTF-8"),
    ],
)
def test_a_malformed_line_is_named(path, line, cause):
    path.write_bytes(b"# fine\n" + line)
    with pytest.raises(NoVerdict, match=r"known\.txt:2: ") as refusal:
        Baseline(path, is_updating=True)
    assert cause in str(refusal.value)


def test_a_larger_loss_in_the_same_assertion_stops_the_gate(user):
    user.write("mine.py", ERASES_CONTENT)
    arguments = "mine.py", *select_only(ORDER), "--baseline=known"
    assert user.run(*arguments, "--update-baseline", DAMAGED="1").status == 0
    assert user.run(*arguments, "--seed=5", DAMAGED="1", TMPDIR=str(user.directory)).status == 0
    completed = user.run(*arguments, DAMAGED="2")
    assert completed.status == 1
    assert "changed: known:2 records another failure" in completed.output
    assert re.findall(r'(recorded|now) .* missing="(\d)', completed.output) == [
        ("recorded", "1"),
        ("now", "2"),
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_updating_upgrades_an_entry_in_place_and_rewrites_a_changed_one(path, ending):
    line = ' mine\t%s [linux]%s   # see "#7" at redis://app:%s@db' + ending
    path.write_bytes((line % (ORDER, "", "old-password")).encode())
    for name in ("KeyError", "A # b"):
        signature = {"kind": "violation", "raised": name}
        run_gate(path, {ORDER: "failed"}, updating=True, signature=signature)
        expected = line % (ORDER, f' kind="violation" raised="{name}"', "***")
        assert path.read_bytes() == expected.encode()
        assert get_exit_status(run_gate(path, {ORDER: "failed"}, signature=signature)) == 0
        assert get_exit_status(run_gate(path, {ORDER: "failed"})) == 1


@pytest.mark.parametrize(
    ("profile", "kind", "status"),
    [("standard", "violation", 1), ("thorough", "violation", 0), ("thorough", "hang", 1)],
)
def test_sizes_are_compared_only_in_the_recorded_profile(path, profile, kind, status):
    path.write_text(f'mine {ORDER} kind="violation" profile="standard" missing="5 at .n"\n')
    signature = {"kind": kind, "missing": "50 at .n"}
    report = run_gate(path, {ORDER: "failed"}, signature=signature, profile=profile)
    assert get_exit_status(report) == status


def test_failures_are_not_known_if_the_file_cannot_be_written(path):
    path.with_name(".known.txt.new").symlink_to(path.parent / "absent" / "file")
    report = run_gate(path, {ORDER: "failed"}, updating=True)
    assert (report["results"][0]["outcome"], get_exit_status(report)) == ("failed", 2)


@pytest.mark.parametrize(
    "target", ["error_in_factory", "error_in_call", "vanish_in_call", "discarding"]
)
def test_a_store_that_cannot_write_and_read_gets_no_baseline(user, target):
    arguments = (
        "stores:backwards",
        f"stores:{target}",
        *select_only(ORDER),
        "--baseline=known",
        "-n1",
    )
    completed = user.run(*arguments, "--update-baseline")
    assert completed.status == 2
    assert f"{target} fails a basic write and read of transcript" in completed.output
    assert "known" not in completed.outcomes
    assert not (user.directory / "known").exists()
    user.write("known", f"backwards {ORDER}\n{target} {ORDER}\n")
    completed = user.run(*arguments)
    assert (completed.status, completed.outcomes) == (1, ["known", "failed"])


def test_a_race_records_only_its_kind_and_a_plain_check_does_not():
    checks = {check.id: check for check in list_all_checks()}
    assert is_nondeterministic(checks["leases:stale_lease_has_one_winner:threads"])
    assert is_nondeterministic(checks["transcript:random_programs"])
    assert not is_nondeterministic(checks[ORDER])
