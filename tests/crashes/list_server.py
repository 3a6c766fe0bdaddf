"""A loopback server of lists and locks. A request is a JSON line of commands, run atomically."""

import json
import socketserver
import threading
import time
from collections import defaultdict
from contextlib import suppress

PORT_VARIABLE = "SESSIONTCK_TEST_LIST_SERVER_PORT"


class ListServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.mutex = threading.Lock()
        self.lists = defaultdict(list)
        self.lock_deadlines = {}

    def run_command(self, name, key, value=None):
        if name == "push":
            self.lists[key].append(value)
        elif name == "get":
            return list(self.lists[key])
        elif name == "unlock":
            self.lock_deadlines.pop(key, None)
        elif name == "lock" and self.lock_deadlines.get(key, 0) < time.monotonic():
            self.lock_deadlines[key] = time.monotonic() + value
            return True
        return None


class RequestHandler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            for line in self.rfile:
                if line.endswith(b"\n"):
                    with self.server.mutex:
                        replies = [self.server.run_command(*one) for one in json.loads(line)]
                    self.wfile.write(json.dumps(replies).encode() + b"\n")
