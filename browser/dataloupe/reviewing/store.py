"""Decisions on disk: a log in SQLite, apart from the caches. Undoing only marks an action."""

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import reviews_folder

FORMAT_VERSION = 1
_PATIENCE_S = 30
_PROBES = 40
_SCHEMA = (
    "CREATE TABLE datasets (id INTEGER PRIMARY KEY, place TEXT UNIQUE NOT NULL,"
    " inode TEXT, revision INTEGER NOT NULL DEFAULT 0)",
    "CREATE TABLE actions (id INTEGER PRIMARY KEY AUTOINCREMENT, dataset INTEGER NOT NULL,"
    " is_undone INTEGER NOT NULL DEFAULT 0, made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    "CREATE TABLE decisions (action INTEGER NOT NULL, sample TEXT NOT NULL, content TEXT NOT NULL,"
    " kind TEXT NOT NULL, value TEXT NOT NULL)",
    "CREATE INDEX decisions_by_action ON decisions (action)",
    "CREATE TABLE views (dataset INTEGER NOT NULL, name TEXT NOT NULL, search TEXT NOT NULL,"
    " PRIMARY KEY (dataset, name))",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_OF_PLACE = "(SELECT id FROM datasets WHERE place = ?)"
_IN_FORCE = f"SELECT id FROM actions WHERE dataset = {_OF_PLACE} AND NOT is_undone ORDER BY id"
_DECISIONS = (
    "SELECT action, sample, content, kind, value FROM actions JOIN decisions ON action = actions.id"
    f" WHERE dataset = {_OF_PLACE} AND action >= ?"
)

Decision = tuple[str, str, str, str]
"""A sample's id, the hash of the image that had it, a kind, and a tag or a label as JSON."""


class Store:
    """The decisions about the dataset at one place. Any thread or process may use it."""

    def __init__(self, place: str, inode: str | None) -> None:
        """inode is that of a place that is a path. It tells a renamed folder from its copies."""
        self.place, self._inode = place, inode
        self.path = reviews_folder() / "reviews.sqlite"

    def revision(self) -> int:
        """Return a number that rises with every change, or 0 if nothing was ever stored."""
        rows = self._read("SELECT revision FROM datasets WHERE place = ?", self.place)
        return int(rows[0][0]) if rows else 0

    def actions(self) -> list[int]:
        """Return those that are in force, oldest first."""
        return [action for (action,) in self._read(_IN_FORCE, self.place)]

    def since(self, action: int) -> list[tuple[int, str, str, str, str]]:
        """Return each decision from an action on, behind the number of its own."""
        return self._read(_DECISIONS, self.place, action)

    def views(self) -> dict[str, str]:
        select = f"SELECT name, search FROM views WHERE dataset = {_OF_PLACE} ORDER BY name"
        return dict(self._read(select, self.place))

    def add(self, decisions: Iterable[Decision]) -> int:
        """Store decisions as one action, and return its number once it is safely on disk."""
        with self._writing() as (database, dataset):
            action = _new_action(database, dataset)
            rows = ((action, *each) for each in decisions)
            database.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?, ?)", rows)
        return action

    def set_undone(self, action: int, is_undone: bool) -> None:
        with self._writing() as (database, _):
            database.execute("UPDATE actions SET is_undone = ? WHERE id = ?", [is_undone, action])

    def set_view(self, name: str, search: str | None) -> None:
        with self._writing() as (database, dataset):
            database.execute("DELETE FROM views WHERE dataset = ? AND name = ?", [dataset, name])
            if search is not None:
                database.execute("INSERT INTO views VALUES (?, ?, ?)", [dataset, name, search])

    def follow_move(self, count_matches: Callable[[list[Decision]], int]) -> None:
        """Take over the decisions of a place that is gone, if they are about these very images."""
        if self._inode is None or self.revision():
            return
        others = "SELECT place, inode FROM datasets WHERE inode NOT NULL"
        for place, inode in self._read(f"{others} ORDER BY inode = ? DESC, id DESC", self._inode):
            # A link in its place, as people leave behind after a move, is not the dataset.
            is_there = os.path.lexists(place) and os.path.realpath(place) == place
            if is_there and inode != self._inode:
                continue
            probes = [row[1:] for row in self._read(f"{_DECISIONS} LIMIT {_PROBES}", place, 0)]
            is_same = is_there and Path(place).samefile(self.place)  # through a mount
            if probes and not is_same and 2 * count_matches(probes) >= len({p[:2] for p in probes}):
                self._take_over(place, is_renamed=inode == self._inode)
                return

    def _take_over(self, place: str, *, is_renamed: bool) -> None:
        """What may be a mere copy leaves the decisions where the real folder still finds them."""
        with self._writing() as (database, own):
            [(revision,)] = database.execute("SELECT revision FROM datasets WHERE id = ?", [own])
            # At a later revision, another process has already copied them.
            actions = database.execute(_IN_FORCE, [place]).fetchall() if revision == 1 else []
            for (action,) in actions:
                database.execute(
                    "INSERT INTO decisions SELECT ?, sample, content, kind, value"
                    " FROM decisions WHERE action = ?",
                    [_new_action(database, own), action],
                )
            database.execute(
                "INSERT OR IGNORE INTO views SELECT ?, name, search"
                f" FROM views WHERE dataset = {_OF_PLACE}",
                [own, place],
            )
            database.execute(
                "UPDATE datasets SET place = ?, inode = iif(?, NULL, inode) WHERE place = ?",
                [f"{place} (left {secrets.token_hex(4)})", is_renamed, place],
            )

    def _read(self, statement: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connected() as database:
            return database.execute(statement, values).fetchall() if _version(database) else []

    @contextmanager
    def _writing(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Yield a transaction that raises the revision, and this dataset's number."""
        with self._connected() as database:
            database.execute("BEGIN IMMEDIATE")
            if not _version(database):
                for statement in _SCHEMA:
                    database.execute(statement)
            database.execute(
                "INSERT OR IGNORE INTO datasets (place, inode) VALUES (?, ?)",
                [self.place, self._inode],
            )
            raised = "UPDATE datasets SET revision = revision + 1 WHERE place = ? RETURNING id"
            yield database, database.execute(raised, [self.place]).fetchall()[0][0]
            database.execute("COMMIT")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        # SQLite's journal, unlike its write-ahead log, also works in a home folder on a network.
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _PATIENCE_S, isolation_level=None)) as database:
                if _version(database) > FORMAT_VERSION:
                    message = f"{self.path} was written by a newer dataloupe. Upgrade to open it."
                    raise DatasetError(message)
                yield database
        except (sqlite3.Error, OSError) as error:
            message = f"The review in {self.path} cannot be read or saved: {error}."
            raise DatasetError(message) from error


def _new_action(database: sqlite3.Connection, dataset: int) -> int:
    return database.execute("INSERT INTO actions (dataset) VALUES (?)", [dataset]).lastrowid or 0


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
