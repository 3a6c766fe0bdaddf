"""No output holds a secret, or a fragment of one."""

import pytest

from sessiontck.conformance.harness.assertions import assert_json_equal
from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.harness.verdict import Violation, describe_error
from sessiontck.spec.redaction import redact
from sessiontck.spec.text import sanitize_line, truncate_text
from tests.cli.user import ORDER, select_only

LEAKING_STORE = """
import logging, os, warnings, stores
TEXT = f"redis://app:Zq9/x@Zq9@db/0 password='Zq9 Zq9' {os.environ['STORE_API_KEY']}"
class Store(stores.Store):
    def append(self, session_id, messages):
        if self.sessions.get(session_id):
            print(TEXT)
            logging.error(TEXT)
            warnings.warn(TEXT)
            raise ConnectionError(TEXT)
        super().append(session_id, messages)
adapter = stores.adapter("redis://app:Zq9@db", Store)
"""
ENVIRONMENT = {"STORE_API_KEY": "Zq9-key-Zq9"}


@pytest.mark.parametrize(
    "template",
    [
        "cannot connect to redis://app:%s@127.0.0.1:6399/0",
        "'redis://:%s@db'",
        "postgresql://me@corp:%s@[::1]/db",
        "https://db/x?user=a&password=%s&port=1",
        "https://db/x?access_token=%s",
        "host=db password=%s port=1",
        "dsn('host=db PASSWORD = %s')",
        "password='%s' port=1",
        'password="%s" port=1',
        "\\'password=\\'%s\\' port=1",
        "{'password': '%s', 'port': 1}",
        "Server=db;Pwd={%s};",
        "server --requirepass %s --port 1",
    ],
)
@pytest.mark.parametrize("secret", ["x", "a/b@c:d#e?f", "p%40ss%2Fword", "pässword"])
def test_a_password_is_masked_and_its_context_is_kept(template, secret):
    assert redact(template % secret) == redact(template % "***") == template % "***"


@pytest.mark.parametrize("secret", ["a b", r"a\' b", "a'' b"])
def test_a_quoted_password_is_masked_up_to_its_closing_quote(secret):
    assert redact(f"password='{secret}' port=1") == "password='***' port=1"


@pytest.mark.parametrize("name", ["PGPASSWORD", "MYSQL_PWD", "my_api_key", "GH_TOKEN", "SECRET_X"])
def test_a_variable_is_masked_before_truncation_and_escaping(monkeypatch, name):
    secret = 'Zq9\t"é\\Zq9' * 5
    monkeypatch.setenv(name, secret)
    for padding in range(0, 320, 7):
        text = "." * padding + secret
        with pytest.raises(Violation) as raised:
            assert_json_equal(text, "." * padding)
        outputs = [sanitize_line(text), truncate_text(text, 50), describe_error(KeyError(text))]
        outputs += [format_value(value) for value in (text, (text,), text.encode(), {text: 1})]
        assert "Zq" not in repr([outputs, vars(raised.value)])


def test_the_password_of_a_url_in_any_variable_is_masked_alone(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://app:open%20sesame@db/x")
    assert redact("bad password open sesame") == "bad password ***"


@pytest.mark.parametrize("value", ["1", "true", "100000", "postgres", "transcript", "content"])
def test_trivial_values_and_ordinary_text_are_kept(monkeypatch, value):
    monkeypatch.setenv("STORE_TOKEN", value)
    text = f"{value} http://127.0.0.1:80/a me@example.com password authentication failed"
    assert redact(text) == text


def test_run_and_fuzz_write_no_secret(user):
    user.write("mine.py", LEAKING_STORE)
    reports = [f"--report=out/r.{suffix}" for suffix in ("xml", "md", "html", "json")]
    arguments = (
        "mine.py",
        *select_only(ORDER),
        "--baseline=out/known",
        "--update-baseline",
        *reports,
    )
    outputs = [
        user.run(*arguments, **ENVIRONMENT).output,
        user.run("mine.py", *select_only(ORDER), **ENVIRONMENT).output,
        user.call("sessiontck", "fuzz", "mine.py", "--save=out", **ENVIRONMENT).output,
        user.wait_for_exit(
            user.pytest("--sessiontck=mine.py", f"--sessiontck-only={ORDER}", **ENVIRONMENT)
        ).output,
        *(path.read_text() for path in (user.directory / "out").iterdir()),
    ]
    assert len(outputs) == 10
    for output in outputs:
        assert "redis://app:***@db" in output
        assert "Zq" not in output


def test_a_load_error_holds_no_secret(user):
    user.write("mine.py", f"{LEAKING_STORE}\nraise RuntimeError(TEXT)")
    completed = user.run("mine.py", **ENVIRONMENT)
    assert "RuntimeError: redis://app:***@db/0 password='***' ***" in completed.output
    assert "Zq" not in repr(completed)
