"""`pytest --sessiontck`."""

import pytest

from tests.cli.user import ABSENT, DELETE, NUL, ORDER


@pytest.fixture
def run(user):
    user.write("test_mine.py", "def test_mine():\n    pass\n")

    def run(target, checks, *options):
        chosen = [f"--sessiontck-only={check}" for check in checks]
        plugins = ["xdist.plugin"] if "-n2" in options else []
        process = user.pytest(f"--sessiontck=stores:{target}", *chosen, *options, plugins=plugins)
        completed = user.wait_for_exit(process)
        user.assert_nothing_is_left()
        return completed

    return run


@pytest.mark.parametrize("options", [(), ("-n2",), ("test_mine.py::test_mine",)])
def test_the_checks_run_beside_the_users_tests(run, options):
    completed = run("backwards", [ORDER, ABSENT, DELETE], *options)
    assert completed.status == 1
    assert "1 failed, 2 passed, 1 skipped" in completed.output
    assert 'expected  [{"content": "one"}' in completed.output


def test_the_users_fixtures_and_naming_rules_do_not_reach_the_checks(user, run):
    user.write("pytest.ini", "[pytest]\npython_functions = nothing\nfilterwarnings = error\n")
    skipping = "import pytest\n@pytest.fixture(autouse=True)\ndef skip():\n    pytest.skip()\n"
    user.write("conftest.py", skipping)
    assert "1 failed, 1 passed" in run("backwards", [ORDER, ABSENT]).output


def test_k_selects_checks(run):
    completed = run("backwards", [ORDER, ABSENT], "-k", "reads.absent")
    assert completed.status == 0
    assert "1 passed, 2 deselected" in completed.output


def test_deselecting_every_check_is_pointed_out(run):
    assert "NO VERDICT: every check was deselected" in run("right", [ORDER], "-k", "mine").output


@pytest.mark.parametrize("options", [(), ("-n2",)])
def test_skipping_every_check_is_no_pass(run, options):
    completed = run("right", [DELETE], *options)
    assert completed.status == pytest.ExitCode.NO_TESTS_COLLECTED
    assert "NO VERDICT: every check was skipped" in completed.output


def test_an_untested_target_beside_a_tested_one_is_no_pass(run):
    completed = run("right", [DELETE], "--sessiontck=memory")
    assert completed.status == pytest.ExitCode.NO_TESTS_COLLECTED
    assert "NO VERDICT: every check was skipped for right;" in completed.output
    assert "lack crash_safe, durable" in completed.output


@pytest.mark.parametrize("options", [(), ("-n2",)])
def test_an_inconclusive_must_is_an_error(run, options):
    completed = run("inconclusive", [ORDER, ABSENT, NUL], *options)
    assert completed.status == 1
    assert "2 passed, 2 skipped, 1 error" in completed.output
    assert f"INCONCLUSIVE inconclusive  over budget\n  check: {ORDER}" in completed.output
    assert "NO VERDICT: 1 check could not be completed" in completed.output


@pytest.mark.parametrize("deed", ["skip", "unittest", "quit"])
def test_a_store_cannot_skip_or_exit_its_way_out(run, deed):
    completed = run(f"{deed}_in_call", [ORDER])
    assert completed.status == 1
    assert "1 failed, 1 passed" in completed.output


def test_a_broken_should_is_an_xfail_unless_strict(run):
    lenient = run("refuses_nul", [NUL])
    assert lenient.status == 0
    assert "1 xfailed" in lenient.output
    assert run("refuses_nul", [NUL], "--sessiontck-strict").status == 1


def test_a_misspelt_target_is_a_usage_error(run):
    completed = run("rigth", [])
    assert completed.status == pytest.ExitCode.USAGE_ERROR
    assert "Did you mean 'right'?" in completed.output


def test_pdb_opens_in_the_store(user):
    process = user.pytest(
        "--sessiontck=stores:refuses_nul",
        "--sessiontck-strict",
        "--pdb",
        f"--sessiontck-only={NUL}",
    )
    output = process.communicate("p session_id * 5\nquit\n", timeout=90)[0]
    assert "stores.py" in output.partition("PDB post_mortem")[2]
    assert "'sssss'" in output
