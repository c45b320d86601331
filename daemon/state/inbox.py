"""What is to be said to this machine's agents, and what has been."""

from ...protocol.identifiers import AgentName
from .database import Database

_TABLES = (
    """CREATE TABLE IF NOT EXISTS messages (
        agent TEXT, key TEXT, text TEXT, time INTEGER,
        heard_in TEXT, -- the request that delivered it, which is given it again if its reply was lost
        UNIQUE (agent, key)
    )""",
    "CREATE INDEX IF NOT EXISTS messages_unheard ON messages (agent, heard_in)",
    "CREATE TABLE IF NOT EXISTS messages_cursor (only INTEGER PRIMARY KEY, event INTEGER)",
)


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        for statement in _TABLES:
            database.run(statement)

    def add(self, agent: AgentName, key: str, text: str, time: int) -> None:
        """Unless this agent already has a message with that key."""
        added = "INSERT OR IGNORE INTO messages (agent, key, text, time) VALUES (?, ?, ?, ?)"
        self._database.run(added, agent.casefold(), key, text, time)

    def is_first_time(self, agent: AgentName, key: str, time: int) -> bool:
        """For what is said once, and not as a message."""
        added = "INSERT OR IGNORE INTO messages (agent, key, time, heard_in) VALUES (?, ?, ?, '') RETURNING 1"
        return bool(self._database.value(added, agent.casefold(), key, time))

    def take(self, agent: AgentName, request: str, most: int) -> list[str]:
        """The oldest that the agent has not heard."""
        due = "SELECT rowid, text FROM messages WHERE agent = ? AND (heard_in IS NULL OR heard_in = ?) ORDER BY rowid"
        with self._database.lock:
            rows = self._database.rows(f"{due} LIMIT ?", agent.casefold(), request, most)
            for number, _ in rows:
                self._database.run("UPDATE messages SET heard_in = ? WHERE rowid = ?", request, number)
        return [text for _, text in rows]

    def forward(self, agent: AgentName, to: AgentName) -> None:
        unheard = "UPDATE OR IGNORE messages SET agent = ? WHERE agent = ? AND heard_in IS NULL"
        self._database.run(unheard, to.casefold(), agent.casefold())

    def forget_before(self, time: int) -> None:
        self._database.run("DELETE FROM messages WHERE time < ?", time)

    @property
    def cursor(self) -> int | None:
        """The number of the last event that was looked at for messages."""
        return self._database.value("SELECT event FROM messages_cursor")

    def move_cursor(self, event: int) -> None:
        self._database.insert("messages_cursor", only=1, event=event)
