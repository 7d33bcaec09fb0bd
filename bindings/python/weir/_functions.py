"""Python functions for SQL: their types, and the conversion of their values."""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import UnionType
from typing import Any

from ._errors import ProgrammingError
from ._native import Engine
from ._values import (EPOCH_DAY, READERS, TYPE_NAMES, TYPES_OF_CLASSES, Interval, Reader, Type,
                      interval_of, json_of, microseconds_of, read_interval, text_of)

ACTION = 0

TYPES_OF_NAMES = {name: kind for kind, name in TYPE_NAMES.items() if kind != Type.ARRAY} | {
    "bool": Type.BOOLEAN,
    "int": Type.INTEGER,
    "int2": Type.SMALLINT,
    "int4": Type.INTEGER,
    "int8": Type.BIGINT,
    "decimal": Type.NUMERIC,
    "float": Type.DOUBLE_PRECISION,
    "float4": Type.REAL,
    "timestamp with time zone": Type.TIMESTAMPTZ,
    "timestamp without time zone": Type.TIMESTAMP,
    "double": Type.DOUBLE_PRECISION,
    "float8": Type.DOUBLE_PRECISION,
    "json": Type.JSONB,
    "varchar": Type.TEXT,
    "void": ACTION,
}


@dataclass(frozen=True)
class Function:
    """A function with what `Connection.create_function` would be told, for `connect`."""

    function: Callable[..., object]
    arguments: Sequence[type | UnionType | str] | None = None
    result: type | str | None = None
    _: KW_ONLY
    takes_nulls: bool | None = None
    volatile: bool = False


def expect(value: Any, *classes: type) -> Any:
    if not isinstance(value, classes):
        raise TypeError(f"the result must be of the class {classes[0].__name__}, not {value!r:.80}")
    return value


ARGUMENT_READERS: dict[int, Reader] = READERS | {Type.INTERVAL: read_interval}

RESULT_WRITERS: dict[int, Reader] = {
    Type.NUMERIC: lambda value: text_of(expect(value, Decimal, int, float)),
    Type.DATE: lambda value: expect(value, date).toordinal() - EPOCH_DAY,
    Type.TIMESTAMP: lambda value: microseconds_of(expect(value, datetime)),
    Type.TIMESTAMPTZ: lambda value: microseconds_of(expect(value, datetime)),
    Type.INTERVAL: lambda value: interval_of(expect(value, timedelta, Interval)),
    Type.JSONB: json_of,
}


def alternatives(annotation: object) -> tuple[object, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def sql_type(annotation: object, place: str) -> int:
    """`annotation` is a name in SQL, a class, or a union of classes with one type and None."""
    kinds: set[int | None] = set()
    for item in alternatives(annotation):
        if isinstance(item, str):
            kinds.add(TYPES_OF_NAMES.get(item.lower()))
        elif item not in (None, types.NoneType):
            kind = TYPES_OF_CLASSES.get(typing.get_origin(item) or typing.cast(type, item))
            kinds.add(Type.JSONB if kind == Type.ARRAY else kind)
    found = kinds.pop() if kinds else ACTION
    if found is None or kinds or (found == ACTION and place != "the result"):
        is_missing = annotation is inspect.Parameter.empty
        raise ProgrammingError(
            f"{place} has no annotation" if is_missing
            else f"{place} is {annotation!r}, which is no type of Weir's",
            hint='annotate it with a class such as int, float or str, or pass the types:'
                 ' create_function(name, function, [int, "timestamptz"], str)')
    return found


def annotations_of(given: Function) -> tuple[dict[str, object], object]:
    """Those of the arguments, by their places, and that of the result."""
    arguments: dict[str, object] = {
        f"argument {i}": kind for i, kind in enumerate(given.arguments or (), start=1)}
    if given.arguments is not None and given.result is not None:
        return arguments, given.result
    try:
        signature = inspect.signature(given.function, eval_str=True)
    except (ValueError, NameError) as error:
        raise ProgrammingError(f"the function's types cannot be read: {error}",
                               hint="pass `arguments` and `result`") from error
    if given.arguments is None:
        arguments = {f'argument "{name}"': parameter.annotation
                     for name, parameter in signature.parameters.items()
                     if parameter.kind <= parameter.VAR_POSITIONAL}
    return arguments, given.result or signature.return_annotation


def with_plain_values(function: Callable[..., object], kinds: list[int],
                      result: int) -> Callable[..., object]:
    readers = [ARGUMENT_READERS.get(kind) for kind in kinds]
    writer = RESULT_WRITERS.get(result)

    def call(*values: object) -> object:
        value = function(*[value if reader is None or value is None else reader(value)
                           for reader, value in zip(readers, values)])
        return value if writer is None or value is None else writer(value)

    if writer is None and not any(readers):
        return function
    return call


def register(engine: Engine, name: str, given: Function) -> None:
    if not callable(given.function) or inspect.iscoroutinefunction(given.function):
        raise TypeError(f'"{name}" must be a plain function, not {given.function!r}')
    arguments, returned = annotations_of(given)
    kinds = [sql_type(annotation, place) for place, annotation in arguments.items()]
    result = sql_type(returned, "the result")
    takes_nulls = given.takes_nulls
    if takes_nulls is None:
        takes_nulls = any(types.NoneType in alternatives(item) for item in arguments.values())
    engine.register(name.lower(), with_plain_values(given.function, kinds, result), bytes(kinds),
                    result, takes_nulls, given.volatile)
