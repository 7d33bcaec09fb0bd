"""The two ways to read a result: as rows, and as changes."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, Self

from . import _native
from ._driver import Driver
from ._errors import InterfaceError, NotSupportedError, OperationalError
from ._values import TYPE_NAMES, Type

Row = tuple[Any, ...]

WRITES = {"INSERT", "UPDATE", "DELETE", "COPY"}


class Column(NamedTuple):
    name: str
    type: str
    """As SQL spells it, without a length: "bigint", "numeric", "text[]"."""


class Change(NamedTuple):
    time: datetime | int | None
    """The instant. It is None for a stream on system time."""

    diff: int
    """How many copies of the row have come, or if negative have gone."""

    row: Row


class Run:
    """One run of a statement, which is started here. Its rows wait in `rows`."""

    def __init__(self, driver: Driver, statement: _native.Statement) -> None:
        self.driver = driver
        self.statement = statement
        self.rows: deque[Row] = deque()
        self.has_ended = False
        self.is_closed = False

        status = driver.call(self.step)
        if status == _native.BUSY:
            driver.wait_until(lambda: driver.call(self.step) != _native.BUSY, None)
        if status == _native.INPUT:
            statement.close()
            raise NotSupportedError("COPY FROM STDIN is not supported in Python",
                                    hint="push the rows, or COPY from a file")
        self.command, self.count, self.kind, self.is_live, columns = statement.outcome()
        self.columns = tuple(
            Column(name, TYPE_NAMES[element] + ("[]" if kind == Type.ARRAY else ""))
            for name, kind, element in columns)

    def step(self) -> int:
        status = _native.DONE if self.has_ended else self.statement.step(self.rows)
        if status == _native.DONE:
            self.has_ended = True
        return status

    def is_ready(self) -> bool:
        if not self.rows:
            self.step()
        return bool(self.rows) or self.has_ended

    def wait(self, timeout: float | None) -> bool:
        """Returns whether there are rows, or will be none."""
        return self.is_ready() or self.driver.wait_until(self.is_ready, timeout)

    def wait_for_answer(self) -> None:
        """Reads files for as long as it takes, but does not wait for rows to be pushed."""
        def is_settled() -> bool:
            is_stuck = not self.is_live and self.driver.engine.poll_delay() != 0
            if self.is_ready():
                return True
            if is_stuck:
                raise OperationalError(
                    "the query has no answer yet, since one of its inputs has not ended",
                    hint="subscribe() follows a query that goes on; end() and finish() end inputs;"
                         " `incidents` shows a source that has failed")
            return False

        if not self.is_ready():
            self.driver.wait_until(is_settled, None)

    def next_row(self, wait: Callable[[], None]) -> Row | None:
        while True:
            try:
                return self.rows.popleft()
            except IndexError:
                if self.has_ended:
                    return None
            wait()

    def close(self) -> None:
        self.statement.close()
        self.is_closed = self.has_ended = True
        self.rows.clear()
        self.driver.settle()


class Cursor:
    """The result of `Connection.execute`. It is an iterator of rows, which are tuples."""

    def __init__(self, run: Run | None, rowcount: int) -> None:
        self._run = run
        self.rowcount = rowcount
        """The rows that were inserted, updated, deleted or copied. Else -1."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return self._run.columns if self._run else ()

    @property
    def description(self) -> list[tuple[str, str, None, None, None, None, None]] | None:
        """The columns as PEP 249 has them."""
        return [(name, kind, None, None, None, None, None) for name, kind in self.columns] or None

    def fetchone(self) -> Row | None:
        if self._run is None:
            return None
        if self._run.is_closed:
            raise InterfaceError("the cursor is closed")
        return self._run.next_row(self._run.wait_for_answer)

    def fetchmany(self, size: int = 1) -> list[Row]:
        return list(islice(self, size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def close(self) -> None:
        if self._run is not None:
            self._run.close()

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def __next__(self) -> Row:
        return next(iter(self))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Subscription:
    """The result of `Connection.subscribe`. It is an iterator of changes.

    Waiting for a change also reads the sources and fires the timers. The iteration ends once the
    query's inputs have ended, or the subscription is closed.
    """

    def __init__(self, run: Run, timeout: float | None) -> None:
        self._run = run
        self.timeout = timeout
        """After so many seconds without a change, iteration raises TimeoutError."""

        self._prefix = 0
        if run.kind == _native.CHANGES:
            self._prefix = 2
        elif run.kind == _native.STREAM and run.columns and run.columns[0].name == "_time":
            self._prefix = 1

    @property
    def columns(self) -> tuple[Column, ...]:
        """Those of a change's `row`."""
        return self._run.columns[self._prefix:]

    @property
    def ended(self) -> bool:
        """Whether every change has been taken, and there will be no more."""
        return self._run.is_ready() and not self._run.rows

    def poll(self, timeout: float | None = 0) -> list[Change]:
        """Takes all the changes that are there, after waiting up to `timeout` for the first."""
        run = self._run
        if not run.wait(timeout):
            return []
        while run.step() == _native.ROWS:
            pass
        changes = []
        with contextlib.suppress(IndexError):  # another thread may be taking them too
            for _ in range(len(run.rows)):
                changes.append(self._change(run.rows.popleft()))
        return changes

    def close(self) -> None:
        """Ends the query, and drops the changes that wait."""
        self._run.close()

    def _wait(self) -> None:
        if not self._run.wait(self.timeout):
            raise TimeoutError(f"no change has come in {self.timeout} seconds")

    def _change(self, row: Row) -> Change:
        prefix = self._prefix
        return Change(row[0] if prefix else None, row[1] if prefix == 2 else 1, row[prefix:])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Change:
        row = self._run.next_row(self._wait)
        if row is None:
            raise StopIteration
        return self._change(row)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
