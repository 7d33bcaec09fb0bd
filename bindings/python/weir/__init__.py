"""Weir: register a SQL query once, and its answer stays current.

    with weir.connect() as db:
        db.execute("CREATE STREAM clicks (page text)")
        counts = db.subscribe("SELECT page, count(*) FROM clicks [RANGE 1 HOUR] GROUP BY page")
        db.push("clicks", [("home",), ("help",)])
        for time, diff, row in counts.poll():
            print(diff, row)
"""

from ._connection import Connection, connect
from ._driver import Incident, Notice
from ._errors import (DatabaseError, DataError, Error, FunctionError, IntegrityError,
                      InterfaceError, InternalError, NotSupportedError, OperationalError, Position,
                      ProgrammingError)
from ._functions import Function
from ._native import VERSION as __version__
from ._results import Change, Column, Cursor, Subscription
from ._values import Interval

__all__ = [
    "Change", "Column", "Connection", "Cursor", "DataError", "DatabaseError", "Error", "Function",
    "FunctionError", "Incident", "IntegrityError", "InterfaceError", "InternalError", "Interval",
    "NotSupportedError", "Notice", "OperationalError", "Position", "ProgrammingError",
    "Subscription", "__version__", "connect",
]

# Tracebacks and pickles then name a class as its users do.
for _name in __all__:
    if _name != "__version__":
        globals()[_name].__module__ = __name__
