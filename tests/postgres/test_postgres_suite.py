import json
import subprocess
import sys
from pathlib import Path

COMMAND = [Path(sys.executable).with_name("sessiontck"), "run", "postgres"]


def run_suite(directory, *options):
    return subprocess.run([*COMMAND, *options], cwd=directory, capture_output=True, text=True)


def list_schemas(postgres, dsn):
    with postgres.connection.connect(dsn, "public") as connection:
        return set(connection.execute("SELECT nspname FROM pg_namespace"))


def test_four_contracts_conform_and_leave_no_schema_behind(postgres, dsn, tmp_path):
    before = list_schemas(postgres, dsn)
    process = run_suite(tmp_path, "--strict", "--report", "report.json")
    assert process.returncode == 0, process.stdout + process.stderr
    results = json.loads((tmp_path / "report.json").read_text())["results"]
    passed = {result["contract"] for result in results if result["outcome"] == "passed"}
    assert passed == {"transcript", "snapshots", "rows", "lifecycle"}
    assert list_schemas(postgres, dsn) == before


def test_missing_dsn_gives_no_verdict_and_names_variable(tmp_path, monkeypatch):
    monkeypatch.delenv("SESSIONTCK_POSTGRES_DSN")
    process = run_suite(tmp_path)
    assert process.returncode == 2
    assert "Set SESSIONTCK_POSTGRES_DSN" in process.stdout


def test_with_no_psycopg_the_error_names_the_extra():
    code = "import sys; sys.modules['psycopg'] = None; import sessiontck.adapters.postgres"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "NotInstalled" in process.stderr
    assert "pip install 'sessiontck[postgres]'" in process.stderr
