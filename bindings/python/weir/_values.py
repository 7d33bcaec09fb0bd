"""Between Python's values and the plain ones that the native module passes.

A date is plain as days since 1970, and a timestamp as microseconds. Other types go as text.
"""

import enum
import json
import numbers
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from ._errors import DataError

Plain = int | float | str | bytes | None
Reader = Callable[[Any], Any]

EPOCH = datetime(1970, 1, 1)
EPOCH_UTC = EPOCH.replace(tzinfo=UTC)
EPOCH_DAY = EPOCH.toordinal()
MICROSECOND = timedelta(microseconds=1)
BINARY = (bytes, bytearray, memoryview)


class Type(enum.IntEnum):
    """As `weir_type` in weir.h."""

    BOOLEAN = 1
    SMALLINT = 2
    INTEGER = 3
    BIGINT = 4
    NUMERIC = 5
    REAL = 6
    DOUBLE_PRECISION = 7
    TEXT = 8
    BYTEA = 9
    DATE = 10
    TIMESTAMP = 11
    TIMESTAMPTZ = 12
    INTERVAL = 13
    JSONB = 14
    ARRAY = 15


TYPE_NAMES = {kind.value: kind.name.lower().replace("_", " ") for kind in Type}


class Interval(NamedTuple):
    """An interval that has months, which a timedelta cannot hold."""

    months: int
    days: int = 0
    microseconds: int = 0


# ---- From Weir ---------------------------------------------------------------------------------

INTERVAL_TEXT = re.compile(r"(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?"
                           r"(?:([+-]?\d+) days? ?)?(?:([+-]?)(\d+):(\d+):([\d.]+))?")
ARRAY_ITEM = re.compile(r'"((?:[^"\\]|\\.)*)"|([^,]+)', re.DOTALL)
ESCAPED = re.compile(r"\\(.)", re.DOTALL)


def out_of_range(kind: str) -> DataError:
    error = DataError(f"{kind} is outside the range of Python's", hint="cast it to text")
    error.sqlstate = "22008"
    return error


def read_date(days: int) -> date:
    try:
        return date.fromordinal(EPOCH_DAY + days)
    except (ValueError, OverflowError):
        raise out_of_range("a date") from None


def read_timestamp(epoch: datetime, microseconds: int) -> datetime:
    try:
        return epoch + timedelta(0, 0, microseconds)
    except OverflowError:
        raise out_of_range("a timestamp") from None


def read_interval(parts: tuple[int, int, int]) -> timedelta | Interval:
    months, days, microseconds = parts
    try:
        return Interval(*parts) if months else timedelta(days, 0, microseconds)
    except OverflowError:
        return Interval(*parts)


def parse_interval(text: str) -> timedelta | Interval:
    found = INTERVAL_TEXT.fullmatch(text)
    assert found, text
    years, months, days, sign, hours, minutes, seconds = found.groups("0")
    whole, _, fraction = seconds.partition(".")
    microseconds = (((int(hours) * 60 + int(minutes)) * 60 + int(whole)) * 1_000_000
                    + int(fraction.ljust(6, "0")))
    return read_interval((int(years) * 12 + int(months), int(days),
                          -microseconds if sign == "-" else microseconds))


def parse_time(kind: type[date], text: str) -> date:
    try:
        return kind.fromisoformat(text)
    except ValueError:
        raise out_of_range(f"the time {text}") from None


def parse_array(parse: Reader, text: str) -> list[Any]:
    return [None if bare == "NULL" else parse(bare or ESCAPED.sub(r"\1", quoted))
            for quoted, bare in ARRAY_ITEM.findall(text[1:-1])]


READERS: dict[int, Reader] = {
    Type.NUMERIC: Decimal,
    Type.DATE: read_date,
    Type.TIMESTAMP: partial(read_timestamp, EPOCH),
    Type.TIMESTAMPTZ: partial(read_timestamp, EPOCH_UTC),
    Type.INTERVAL: parse_interval,
    Type.JSONB: json.loads,
}

PARSERS: dict[int, Reader] = READERS | {
    Type.BOOLEAN: lambda text: text.startswith("t"),
    Type.SMALLINT: int,
    Type.INTEGER: int,
    Type.BIGINT: int,
    Type.REAL: float,
    Type.DOUBLE_PRECISION: float,
    Type.TEXT: str,
    Type.BYTEA: lambda text: bytes.fromhex(text[2:]),
    Type.DATE: partial(parse_time, date),
    Type.TIMESTAMP: partial(parse_time, datetime),
    Type.TIMESTAMPTZ: partial(parse_time, datetime),
}


@cache
def reader_of(kind: int, element: int) -> Reader | None:
    """What turns a result's plain value into the final one, if they differ."""
    return partial(parse_array, PARSERS[element]) if kind == Type.ARRAY else READERS.get(kind)


# ---- To Weir -----------------------------------------------------------------------------------

TYPES_OF_CLASSES: dict[type, Type] = {
    bool: Type.BOOLEAN,
    int: Type.BIGINT,
    float: Type.DOUBLE_PRECISION,
    Decimal: Type.NUMERIC,
    str: Type.TEXT,
    bytes: Type.BYTEA,
    datetime: Type.TIMESTAMP,
    date: Type.DATE,
    timedelta: Type.INTERVAL,
    Interval: Type.INTERVAL,
    dict: Type.JSONB,
    list: Type.ARRAY,
    tuple: Type.ARRAY,
    bytearray: Type.BYTEA,
    memoryview: Type.BYTEA,
    uuid.UUID: Type.TEXT,
    numbers.Integral: Type.BIGINT,
    numbers.Real: Type.DOUBLE_PRECISION,
    Mapping: Type.JSONB,
}


def type_of(value: Any) -> Type:
    kind = TYPES_OF_CLASSES.get(type(value)) or next(
        (kind for base, kind in TYPES_OF_CLASSES.items() if isinstance(value, base)), None)
    if kind is None:
        raise TypeError(f"Weir has no type for a value of the class {type(value).__qualname__}")
    if kind == Type.TIMESTAMP and value.utcoffset() is not None:
        return Type.TIMESTAMPTZ
    return Type.NUMERIC if kind == Type.BIGINT and not -2**63 <= int(value) < 2**63 else kind


def microseconds_of(value: datetime) -> int:
    """A time without a zone is in UTC, as it is in SQL."""
    return (value - (EPOCH if value.utcoffset() is None else EPOCH_UTC)) // MICROSECOND


def interval_of(value: timedelta | Interval) -> Interval:
    """The days and the time get one sign, which a timedelta's lack."""
    if isinstance(value, Interval):
        return value
    sign = -1 if value.days < 0 else 1
    size = abs(value)
    return Interval(0, sign * size.days, sign * (size.seconds * 1_000_000 + size.microseconds))


def json_of(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=json_stand_in)


def json_stand_in(value: object) -> object:
    """What JSON has no type for becomes a string, as with `to_jsonb`, but for numbers."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal) and value == value.to_integral_value():
        return int(value)
    if isinstance(value, Decimal) and Decimal(repr(float(value))) != value:
        raise DataError(f"{value} has too many digits to be written as JSON here",
                        hint="pass the JSON as a string")
    return float(value) if isinstance(value, numbers.Real | Decimal) else text_of(value)


def array_text(items: Sequence[object]) -> str:
    def quoted(item: object) -> str:
        text = json_of(item) if isinstance(item, list) else text_of(item)
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join("NULL" if item is None else quoted(item) for item in items) + "}"


def text_of(value: Any) -> str:
    """The value as a quoted literal would have it."""
    match type_of(value):
        case Type.BOOLEAN:
            return "true" if value else "false"
        case Type.BIGINT:
            return str(int(value))
        case Type.DOUBLE_PRECISION:
            return repr(float(value))
        case Type.NUMERIC:
            return format(Decimal(value if isinstance(value, Decimal) else int(value)), "f")
        case Type.BYTEA:
            return "\\x" + bytes(value).hex()
        case Type.TIMESTAMP | Type.TIMESTAMPTZ:
            time = read_timestamp(EPOCH, microseconds_of(value))
            return f"{time}" if value.utcoffset() is None else f"{time}+00"
        case Type.INTERVAL:
            return "{:+} months {:+} days {:+} microseconds".format(*interval_of(value))
        case Type.JSONB:
            return json_of(value)
        case Type.ARRAY:
            return array_text(value)
        case _:
            return str.__str__(value) if isinstance(value, str) else str(value)


def write(kind: int, column: str, value: Any) -> Plain:
    """A pushed value. What goes as text is checked by the engine."""
    if isinstance(value, BINARY):
        return bytes(value)
    if kind == Type.JSONB and not isinstance(value, str | Decimal):
        return json_of(value)
    if Type.DATE <= kind <= Type.INTERVAL and isinstance(value, numbers.Number):
        raise DataError(f'column "{column}" is of type {TYPE_NAMES[kind]}, and {value} is a number',
                        hint="pass a datetime, a date, a timedelta or a string")
    if Type.SMALLINT <= kind <= Type.DOUBLE_PRECISION and isinstance(value, float):
        return float(value)
    return text_of(value)


@lru_cache(maxsize=1024)
def writer_of(kind: int, column: str) -> Callable[[Any], Plain]:
    """What makes a column's values plain. Most streams have a time, so that has a shortcut."""
    def write_timestamp(value: Any) -> Plain:
        return microseconds_of(value) if type(value) is datetime else write(kind, column, value)

    if kind in (Type.TIMESTAMP, Type.TIMESTAMPTZ):
        return write_timestamp
    return partial(write, kind, column)


def position_of(names: Sequence[object], column: str, input_name: str) -> int:
    """Which of the data's names is that of a column. Letter case counts only to settle a tie."""
    found = ([i for i, name in enumerate(names) if name == column]
             or [i for i, name in enumerate(names) if str(name).lower() == column.lower()])
    if len(found) != 1:
        raise DataError(f'the data has {"more than one" if found else "no"} field for column'
                        f' "{column}" of "{input_name}"',
                        hint=f"its fields are: {', '.join(map(str, names))}")
    return found[0]


def field_of(row: object, column: str, input_name: str) -> object:
    if not isinstance(row, Mapping):
        raise TypeError(f"a row is a tuple, a list or a dict, not {type(row).__qualname__}")
    names = list(row)
    return row[names[position_of(names, column, input_name)]]
