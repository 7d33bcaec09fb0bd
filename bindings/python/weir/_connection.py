"""An engine in this process, and all that a program does with it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from types import UnionType
from typing import Any, Protocol, Self

from . import _functions, _native, _parameters
from ._driver import Driver, Incident, Notice
from ._errors import Error, OperationalError, Position, ProgrammingError
from ._functions import Function
from ._results import WRITES, Cursor, Run, Subscription
from ._values import MICROSECOND

Setting = str | int | bool | timedelta | date | os.PathLike[str]

SUBSCRIBE = "SUBSCRIBE "
STARTS_WITH_SUBSCRIBE = re.compile(r"(?:\s|--[^\n]*+|/\*.*?\*/)*+subscribe\b", re.I | re.DOTALL)


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


def setting_text(value: Setting) -> bytes:
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, timedelta):
        return f"{value // MICROSECOND} microseconds".encode()
    return os.fsencode(value if isinstance(value, os.PathLike) else str(value))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Connection:
    """What `connect` returns. Threads may share it, and then take turns."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._engine = driver.engine

    # ---- SQL -----------------------------------------------------------------------------------

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> Cursor:
        """Runs a statement with values for $1, $2, ..., or several statements without any.

        A SELECT answers once. The cursor has the result of the last statement.
        """
        run = None
        for statement in [self._prepare_one(sql)] if len(parameters) else self._engine.prepare(sql):
            if run is not None:
                run.close()
            _parameters.bind(statement, parameters)
            run = Run(self._driver, statement)
        return Cursor(run, run.count if run and run.command in WRITES and not run.columns else -1)

    def executemany(self, sql: str, parameters: Iterable[Sequence[object]]) -> Cursor:
        """Runs one statement for each set of values, and drops any rows that it gives."""
        statement = self._prepare_one(sql)
        count = 0
        for values in parameters:
            _parameters.bind(statement, values)
            run = Run(self._driver, statement)
            while run.step() == _native.ROWS:
                run.rows.clear()
            if not run.has_ended:
                raise ProgrammingError("executemany cannot run a continuous query")
            count += statement.outcome()[1]
            statement.reset()
        return Cursor(None, count)

    def executescript(self, sql: str, *, name: str | None = None) -> None:
        """Runs statements, and drops their results. Rows for `stdout` go to `sys.stdout`.

        A script with a name can be run at each start on a data folder, as by `weir run`: what it
        has done there before is not done again.
        """
        if name is None:
            self._driver.call(self._engine.execute, sql)
            return
        self.set(script_name=name)
        try:
            self._driver.call(self._engine.run_script, sql)
        finally:
            self.set(script_name="query")

    def subscribe(self, query: str, parameters: Sequence[object] = (), *,
                  timeout: float | None = None) -> Subscription:
        """Starts a continuous query. `query` may also be the name of a view, table or stream."""
        prefix = "" if STARTS_WITH_SUBSCRIBE.match(query) else SUBSCRIBE
        try:
            statement = self._prepare_one(prefix + query)
            _parameters.bind(statement, parameters)
            return Subscription(Run(self._driver, statement), timeout)
        except Error as error:
            if error.position is not None and error.position.line == 1:
                error.position = Position(1, max(error.position.column - len(prefix), 1))
            raise

    @property
    def in_transaction(self) -> bool:
        return self._engine.in_transaction()

    def commit(self) -> None:
        """Commits the transaction that BEGIN has opened, if any. Other writes commit at once."""
        if self.in_transaction:
            run = Run(self._driver, self._prepare_one("COMMIT"))
            if run.command != "COMMIT":
                raise OperationalError("the transaction was rolled back, since a statement in it"
                                       " had failed")

    def rollback(self) -> None:
        if self.in_transaction:
            self.execute("ROLLBACK")

    def create_function(self, name: str, function: Callable[..., object],
                        arguments: Sequence[type | UnionType | str] | None = None,
                        result: type | str | None = None, *,
                        takes_nulls: bool | None = None, volatile: bool = False) -> None:
        """Lets SQL call a function. Types that are not given come from its annotations.

        It is not called for a row with a NULL argument, unless `takes_nulls` is true or an
        argument's annotation allows None. Unless `volatile` is true, its result must follow from
        its arguments. If it is annotated to return None, it is an action, for a rule's CALL.
        """
        given = Function(function, arguments, result, takes_nulls=takes_nulls, volatile=volatile)
        self._driver.call(_functions.register, self._engine, name, given)

    # ---- Input ---------------------------------------------------------------------------------

    def push(self, name: str,
             rows: Iterable[Sequence[Any] | Mapping[str, Any]] | ArrowArray | ArrowStream) -> None:
        """Adds tuples, dicts or Arrow data to a stream or a table, as one INSERT would."""
        if is_arrow(rows) or not isinstance(rows, Iterable):
            self.push_arrow(name, rows)  # type: ignore[arg-type]
        elif isinstance(rows, Mapping | str | bytes):
            raise TypeError("push takes several rows; put a single one in a list")
        else:
            self._driver.call(self._engine.push_rows, name, tuple(rows))

    def push_arrow(self, name: str, data: ArrowArray | ArrowStream) -> None:
        """Adds a record batch, a table or a stream of batches. Each batch is one commit."""
        driver = self._driver
        if hasattr(data, "__arrow_c_array__"):
            driver.call(self._engine.push_batch, name, *data.__arrow_c_array__())
        elif hasattr(data, "__arrow_c_stream__"):
            self._push_batches(name, data)
        else:
            raise TypeError(f"{type(data).__qualname__} is not Arrow data: it has neither"
                            " __arrow_c_array__ nor __arrow_c_stream__")

    def heartbeat(self, name: str, time: date | int | str) -> None:
        """Says that an input on event time will have no more rows at or before `time`."""
        self.execute(f"HEARTBEAT {quoted(name)} AT $1", [time])

    def run(self, timeout: float | None = None) -> bool:
        """Reads the sources until all have ended, and says whether they have within `timeout`."""
        return self._driver.read_sources(timeout)

    def end(self, name: str) -> None:
        """Ends one input, which then holds no query back."""
        self._driver.call(self._engine.end_input, name)

    def finish(self) -> None:
        """Ends all inputs, read through or not. The last instants close, and all queries end."""
        self._driver.call(self._engine.finish)

    # ---- The engine ----------------------------------------------------------------------------

    def set(self, *, options: Mapping[str, Setting] | None = None, **settings: Setting) -> None:
        """Changes settings of `weir_set`, for the statements that follow.

        `options` are those of a source's WITH, for every file. They replace any earlier ones.
        """
        if options is not None:
            self._engine.set("with", b"")
            for name, value in options.items():
                self._engine.set("with", name.encode() + b"=" + setting_text(value))
        for name, value in settings.items():
            self._engine.set(name, setting_text(value))

    def sync(self) -> None:
        """With `sync="deferred"`, makes all that has happened durable."""
        self._driver.call(self._engine.sync)

    @property
    def incidents(self) -> list[Incident]:
        """The latest thousand."""
        return list(self._driver.incidents.copy())

    @property
    def incident_count(self) -> int:
        return self._driver.incident_count

    @property
    def notices(self) -> list[Notice]:
        """The latest thousand."""
        return list(self._driver.notices.copy())

    def interrupt(self) -> None:
        """Makes a long call or a wait on another thread raise, with SQLSTATE 57014."""
        self._driver.interrupt_count += 1
        self._engine.interrupt()
        self._driver.wake()

    def close(self) -> None:
        """Frees the engine, and rolls back an open transaction. It does not `finish` the inputs."""
        self._driver.call(self._engine.close)
        self._driver.incident_log.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _push_batches(self, name: str, data: ArrowStream) -> None:
        count = 0

        def after_each() -> None:
            nonlocal count
            count += 1
            self._driver.settle()

        try:
            self._driver.call(self._engine.push_stream, name, data.__arrow_c_stream__(), after_each)
        except Error as error:
            error.add_note(f"in the batch at index {count}; any before it have been pushed")
            raise

    def _prepare_one(self, sql: str) -> _native.Statement:
        statements = self._engine.prepare(sql)
        if len(statements) != 1:
            raise ProgrammingError(f"one statement is needed here, and there are {len(statements)}")
        return statements[0]


def is_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_array__") or hasattr(data, "__arrow_c_stream__")


def connect(data: str | os.PathLike[str] | None = None, *,
            functions: Mapping[str, Callable[..., object] | Function] | None = None,
            on_incident: Callable[[Incident], object] | None = None,
            on_notice: Callable[[Notice], object] | None = None,
            options: Mapping[str, Setting] | None = None,
            **settings: Setting) -> Connection:
    """Opens an engine in this process: in memory, or with its state in the folder `data`.

    `functions` are registered before the folder is opened, so that its views can call them.
    Incidents and notices go to the logger "weir", unless they have a handler. `options` are for
    files, as in `{"date_order": "dmy"}`. Other keywords are the settings of `weir_set`, such as
    `threads=2`, `memory="512MB"` and `strict=True`.
    """
    driver = Driver(on_incident, on_notice)
    connection = Connection(driver)
    try:
        connection.set(options=options, **settings)
        for name, function in (functions or {}).items():
            given = function if isinstance(function, Function) else Function(function)
            _functions.register(driver.engine, name, given)
        if data is not None and data != ":memory:":
            driver.call(driver.engine.use_folder, os.fsencode(data))
    except BaseException:
        driver.engine.close()
        raise
    return connection
