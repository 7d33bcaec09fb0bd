"""Giving a statement's parameters their types and their values."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import ProgrammingError
from ._native import Statement
from ._values import Plain, Type, array_text, json_of, text_of, type_of

UNTYPED = 0
OID_JSONB = 3802
OID_INTEGER_ARRAY = 1007

# PostgreSQL's numbers for a type, and for an array of it.
OIDS = {
    Type.BOOLEAN: (16, 1000),
    Type.BIGINT: (20, 1016),
    Type.NUMERIC: (1700, 1231),
    Type.DOUBLE_PRECISION: (701, 1022),
    Type.TEXT: (25, 1009),
    Type.BYTEA: (17, 1001),
    Type.DATE: (1082, 1182),
    Type.TIMESTAMP: (1114, 1115),
    Type.TIMESTAMPTZ: (1184, 1185),
    Type.INTERVAL: (1186, 1187),
    Type.JSONB: (OID_JSONB, 3807),
}
ARRAY_OIDS = {array for _, array in OIDS.values()} | {OID_INTEGER_ARRAY, 1005, 1015, 1021}

# Each can hold those before it.
NUMBERS = [Type.BIGINT, Type.NUMERIC, Type.DOUBLE_PRECISION]


def single(value: Any) -> tuple[int, Plain]:
    """A string has no type, so that it can stand for any, as a quoted literal can."""
    match type_of(value):
        case Type.BIGINT:
            return UNTYPED, int(value)
        case Type.DOUBLE_PRECISION:
            return UNTYPED, float(value)
        case Type.BYTEA:
            return UNTYPED, bytes(value)
        case Type.TEXT:
            return UNTYPED, text_of(value)
        case kind:
            return OIDS[kind][0], text_of(value)


def several(items: Sequence[Any], expected_oid: int) -> tuple[int, Plain]:
    """A list is an array, unless its place takes JSON or only JSON can hold it."""
    present = [item for item in items if item is not None]
    kinds = set(map(type_of, present))
    if kinds and kinds <= set(NUMBERS):
        kinds = {max(kinds, key=NUMBERS.index)}
    if expected_oid == OID_JSONB or len(kinds) > 1 or Type.ARRAY in kinds:
        return OID_JSONB, json_of(items)
    kind = kinds.pop() if kinds else Type.TEXT
    if kind == Type.TEXT and expected_oid in ARRAY_OIDS:
        return expected_oid, array_text(items)
    if kind == Type.BIGINT and all(-2**31 <= item < 2**31 for item in present):
        return OID_INTEGER_ARRAY, array_text(items)
    return OIDS[kind][1], array_text(items)


def bind(statement: Statement, values: Sequence[object]) -> None:
    if isinstance(values, str | bytes | Mapping):
        raise TypeError("parameters are a tuple or a list, with a value for each of $1, $2, ...")
    count = statement.parameter_count()
    if len(values) != count:
        raise ProgrammingError(f"the statement has {count} parameters, and got {len(values)}",
                               hint="write them as $1, $2, ...")
    lists: dict[int, Any] = {}
    for number, value in enumerate(values, start=1):
        if value is None:
            statement.bind(number, UNTYPED, None)
        elif type_of(value) == Type.ARRAY:
            statement.bind(number, UNTYPED, None)
            lists[number] = value
        else:
            statement.bind(number, *single(value))
    expected_oids = {number: statement.expected_oid(number) for number in lists}
    for number, items in lists.items():
        statement.bind(number, *several(items, expected_oids[number]))
