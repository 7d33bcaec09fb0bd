"""The exceptions. Their names and their tree follow PEP 249."""

from typing import NamedTuple


class Position(NamedTuple):
    """A place in the SQL. Both count from 1, and the column is in characters."""

    line: int
    column: int


class Error(Exception):
    """The base of Weir's exceptions. As a string it is the whole report, with a caret."""

    sqlstate = "XX000"
    """PostgreSQL's code of five characters."""

    position: Position | None = None

    def __init__(self, message: str, detail: str = "", hint: str = "", report: str = "") -> None:
        super().__init__(report or (f"{message}\nhint: {hint}" if hint else message))
        self.message = message
        self.detail = detail
        self.hint = hint


class InterfaceError(Error):
    """An object was used after it was closed, or from inside one of its own calls."""

    sqlstate = "55000"


class DatabaseError(Error):
    """The base of the errors in SQL and in data."""


class ProgrammingError(DatabaseError):
    """Bad syntax, an unknown name, or types that do not match."""

    sqlstate = "42000"


class DataError(DatabaseError):
    """A value that does not fit, or cannot be computed."""

    sqlstate = "22000"


class IntegrityError(DatabaseError):
    """A row breaks a constraint."""

    sqlstate = "23000"


class NotSupportedError(DatabaseError):
    """Weir cannot do this."""

    sqlstate = "0A000"


class FunctionError(DatabaseError):
    """A registered function has failed. Its exception is the `__cause__`."""

    sqlstate = "38000"


class OperationalError(DatabaseError):
    """A file, a limit, an interrupt, or an object that is in the wrong state."""

    sqlstate = "58000"


class InternalError(DatabaseError):
    """Damaged data, or a fault in Weir."""


CLASSES: dict[str, type[DatabaseError]] = {
    "0A": NotSupportedError,
    "21": DataError,
    "22": DataError,
    "23": IntegrityError,
    "26": ProgrammingError,
    "34": ProgrammingError,
    "38": FunctionError,
    "3F": ProgrammingError,
    "42": ProgrammingError,
    "XX": InternalError,
}


def decode(text: bytes) -> str:
    """A message may quote input that is not UTF-8."""
    return text.decode(errors="backslashreplace")


def from_engine(sqlstate: str, message: bytes, detail: bytes, hint: bytes, report: bytes,
                line: int, column: int, cause: BaseException | None) -> Error:
    error = CLASSES.get(sqlstate[:2], OperationalError)(
        decode(message), decode(detail), decode(hint),
        decode(report).removeprefix("error: ").rstrip())
    error.sqlstate = sqlstate
    error.position = Position(line, column) if line else None
    if cause is not None:
        error.__cause__ = cause
    return error


def from_arrow_stream(cause: bytes) -> Error:
    return OperationalError(f"the Arrow stream has failed: {decode(cause)}")


def interrupted() -> Error:
    error = OperationalError("interrupted")
    error.sqlstate = "57014"
    return error


def describe(exception: BaseException) -> bytes:
    """What the engine is told of a function's exception."""
    text = f"{type(exception).__name__}: {exception}".removesuffix(": ")
    return text.encode(errors="backslashreplace")
