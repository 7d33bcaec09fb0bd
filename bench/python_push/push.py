"""The Python side, and the twin of push.c: push.py PACKAGE_FOLDER BIDS BATCH_ROWS SETUP READ."""

import importlib
import sys
import time
from pathlib import Path
from typing import Any

NAMES = ["at", "auction", "bidder", "price"]
VALUE_BYTES = 8


def make_batches(path: Path, batch_rows: int) -> list[Any]:
    """Each has buffers of its own, as in C."""
    arrow = importlib.import_module("pyarrow")
    kinds = [arrow.timestamp("us"), arrow.int64(), arrow.int64(), arrow.int64()]
    data = path.read_bytes()
    rows = len(data) // VALUE_BYTES // len(NAMES)

    def column(index: int, first: int) -> Any:
        count = min(batch_rows, rows - first)
        start = (index * rows + first) * VALUE_BYTES
        values = arrow.py_buffer(data[start:start + count * VALUE_BYTES])
        return arrow.Array.from_buffers(kinds[index], count, [None, values])

    return [arrow.record_batch([column(index, first) for index in range(len(NAMES))], names=NAMES)
            for first in range(0, rows, batch_rows)]


def main() -> int:
    package_folder, bids, batch_rows, setup, read = sys.argv[1:]
    sys.path.insert(0, package_folder)
    weir = importlib.import_module("weir")
    batches = make_batches(Path(bids), int(batch_rows))
    with weir.connect(on_notice=lambda notice: None) as db:
        db.executescript(setup)

        start = time.perf_counter()
        for batch in batches:
            db.push("bids", batch)
        print(time.perf_counter() - start)

        for row in db.execute(read):
            print(*row, sep=",")
        return 1 if db.incident_count else 0


if __name__ == "__main__":
    sys.exit(main())
