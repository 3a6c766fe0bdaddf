import os
import subprocess
import sys
from contextlib import contextmanager

import urllib3

TOKEN = "the-full-token"
SCOPED = "the-scoped-token"
AUTHORISED = {"Authorization": f"Bearer {TOKEN}"}
KIT = [sys.executable, "-m", "sessiontck"]


def send_request(method, url, body=None, headers=AUTHORISED):
    return urllib3.request(method, url, body=body, headers=headers, retries=False, timeout=30)


def make_environment(token):
    others = {name: value for name, value in os.environ.items() if name != "SESSIONTCK_TOKEN"}
    return others | ({"SESSIONTCK_TOKEN": token} if token else {})


def run_cli(*words, token=TOKEN, **options):
    return subprocess.run(
        [*KIT, *map(str, words)],
        env=make_environment(token),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        **options,
    )


@contextmanager
def start_server(data, *words, token=TOKEN):
    """Run `sessiontck serve`, and yield the process and its URL template with `{store}`."""
    command = [*KIT, "serve", "--port=0", f"--data={data}", *words]
    with subprocess.Popen(
        command, env=make_environment(token), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()
