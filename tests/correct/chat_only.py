"""A table with a role and a content column, which can hold nothing but chat messages."""

import sqlite3
import threading

from sessiontck import Adapter


class ChatStore:
    def __init__(self, location):
        self.lock = threading.Lock()
        self.db = sqlite3.connect(location / "chat.db", timeout=60, check_same_thread=False)
        self.db.executescript("""
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS chat (
                seq INTEGER PRIMARY KEY, session TEXT, role TEXT, content TEXT
            );
            CREATE INDEX IF NOT EXISTS by_session ON chat (session, seq);
        """)

    @staticmethod
    def validate(message):
        """Exit rather than raise: a check may allow a refusal, which would hide the message."""
        if (
            message.keys() != {"role", "content"}
            or message["role"] not in ("user", "assistant")
            or not isinstance(message["content"], str)
        ):
            raise SystemExit(f"not a chat message: {message!r}")
        return message["role"], message["content"]

    def append(self, session_id, messages):
        rows = [(session_id, *self.validate(message)) for message in messages]
        with self.lock, self.db:
            self.db.executemany("INSERT INTO chat (session, role, content) VALUES (?, ?, ?)", rows)

    def read(self, session_id, last=None):
        query = "SELECT role, content FROM chat WHERE session = ? ORDER BY seq DESC LIMIT ?"
        with self.lock:
            rows = self.db.execute(query, (session_id, -1 if last is None else last)).fetchall()
        return [{"role": role, "content": content} for role, content in reversed(rows)]

    def delete(self, session_id):
        with self.lock, self.db:
            self.db.execute("DELETE FROM chat WHERE session = ?", (session_id,))

    def list_ids(self):
        with self.lock:
            return [row[0] for row in self.db.execute("SELECT DISTINCT session FROM chat")]

    def close(self):
        self.db.close()


adapter = Adapter("chat-only", transcript=ChatStore, lacks=["any_json"])
