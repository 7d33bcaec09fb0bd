from collections.abc import Callable

from context import Bench

PARTS: dict[str, Callable[[Bench], None]] = {}
