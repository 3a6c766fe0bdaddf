"""A guarantee that a bridge finds lacking is not tested, and the verdict names it."""

from tests.cli.user import ORDER, select_only

BRIDGED = """
from sessiontck import Adapter, check
from sessiontck.spec.adapter import Bridge
from stores import Store

@check("team.batch", "A batch is atomic.", needs=["atomic_batch"])
def batch_is_atomic(case):
    case.open()

def make_adapter(name, reason):
    probes = {"atomic_batch": lambda store: isinstance(store, Store) and reason}
    return Adapter(name, transcript=Bridge(Store, "google_adk", Store, probes))

looping, atomic = make_adapter("looping", "it loops"), make_adapter("atomic", None)
"""


def test_run_names_the_guarantee_and_the_reason(user):
    user.write("bridged.py", BRIDGED)
    completed = user.run("bridged:looping", "bridged:atomic", *select_only("team", ORDER))
    assert completed.outcomes == ["unsupported", "passed", "passed", "passed"]
    assert "the store lacks atomic_batch: it loops" in completed.output
    assert completed.output.rstrip().endswith("; looping lacks atomic_batch")


def test_pytest_plugin_names_the_guarantee(user):
    user.write("bridged.py", BRIDGED)
    completed = user.wait_for_exit(
        user.pytest("--sessiontck=bridged:looping", "--sessiontck-only=team")
    )
    assert "looping lacks atomic_batch" in completed.output
