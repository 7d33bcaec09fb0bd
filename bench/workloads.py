"""The queries, as each engine would best write them, and what it means for their answers to agree.

A comparison is run by DuckDB. It reads DuckDB's answer as the table `peer` and Weir's output as the
table `weir`, and selects the rows on which they differ.
"""

from dataclasses import dataclass, field
from pathlib import Path

BID_COLUMNS = {
    "auction": "BIGINT",
    "bidder": "BIGINT",
    "price": "BIGINT",
    "channel": "TEXT",
    "url": "TEXT",
    "dateTime": "TIMESTAMP",
    "extra": "TEXT",
}

# With this, DuckDB reads about a fifth faster than with its default, in a third of the memory.
PEER_BUFFER = "buffer_size = 2097152"


@dataclass(frozen=True)
class Workload:
    title: str
    weir_arguments: list[str]
    peer_query: str
    comparison: str
    counts_changes: bool = False  # if so, Weir is timed with --emit none
    other_peer_queries: dict[str, str] = field(default_factory=dict)


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def weir_on_bids(bids: Path, query: str) -> list[str]:
    columns = ", ".join(f"{name} {kind}" for name, kind in BID_COLUMNS.items())
    stream = f"CREATE STREAM bids ({columns}) TIME BY dateTime FROM {quoted(bids)}"
    return ["run", "-c", f"{stream}; {query}"]


def peer_bids(bids: Path) -> str:
    columns = ", ".join(f"{name}: '{kind}'" for name, kind in BID_COLUMNS.items())
    if bids.suffix == ".jsonl":
        return f"read_ndjson({quoted(bids)}, columns = {{{columns}}})"
    return (f"read_csv({quoted(bids)}, columns = {{{columns}}}, header = true,"
            f" auto_detect = false, {PEER_BUFFER})")


def peer_readings(readings: Path) -> str:
    return f"read_csv({quoted(readings)}, {PEER_BUFFER})"


def difference_of_bags(from_weir: str, from_peer: str) -> str:
    return f"""
        WITH ours AS ({from_weir}), theirs AS ({from_peer})
        SELECT 'only Weir', * FROM (FROM ours EXCEPT ALL FROM theirs)
        UNION ALL
        SELECT 'only DuckDB', * FROM (FROM theirs EXCEPT ALL FROM ours)"""


def filter_workload(bids: Path) -> Workload:
    query = "SELECT auction, price FROM {} WHERE auction % 123 = 0"
    return Workload(
        title="auction % 123 = 0",
        weir_arguments=weir_on_bids(bids, query.format("bids")),
        peer_query=query.format(peer_bids(bids)),
        comparison=difference_of_bags("SELECT auction, price FROM weir", "FROM peer"),
    )


def group_workload(bids: Path) -> Workload:
    """Weir's changes must add up to DuckDB's one answer."""
    query = """
        SELECT auction, count(*) AS n, min(price) AS low, max(price) AS high, sum(price) AS total
        FROM {} GROUP BY auction"""
    return Workload(
        title="count, min, max and sum by auction; every change, against the last answer only",
        weir_arguments=weir_on_bids(bids, query.format("bids")),
        counts_changes=True,
        peer_query=query.format(peer_bids(bids)),
        comparison=difference_of_bags(
            """SELECT auction, n, low, high, total, sum(_diff) AS copies FROM weir
               GROUP BY ALL HAVING copies <> 0""",
            "SELECT *, 1 FROM peer"),
    )


def hop_workload(bids: Path) -> Workload:
    """DuckDB counts each two-second slice once, and adds five slices up for a window.

    Every window agrees if Weir's changes are those from each of DuckDB's windows to the next.
    """
    return Workload(
        title="count by auction, 10 seconds every 2",
        weir_arguments=weir_on_bids(bids, """
            SELECT auction, count(*) AS n
            FROM bids [RANGE 10 SECONDS SLIDE 2 SECONDS] GROUP BY auction"""),
        counts_changes=True,
        peer_query=f"""
            SELECT (slice + step) * 2000 AS end_ms, auction, sum(n) AS n
            FROM (SELECT (epoch_ms(dateTime) + 1999) // 2000 AS slice, auction, count(*) AS n
                  FROM {peer_bids(bids)} GROUP BY ALL),
                 range(5) AS steps(step)
            GROUP BY ALL""",
        comparison=difference_of_bags(
            "SELECT epoch_ms(_time), auction, n, _diff FROM weir",
            """SELECT end_ms, auction, n, sum(diff) AS net
               FROM (SELECT end_ms, auction, n, 1 AS diff FROM peer
                     UNION ALL
                     SELECT end_ms + 2000, auction, n, -1 FROM peer)
               WHERE end_ms <= (SELECT max(end_ms) - 8000 FROM peer)
               GROUP BY ALL HAVING net <> 0"""),
    )


def range_workload(bids: Path) -> Workload:
    """OVER answers at each bid's instant only, while Weir also answers when a bid expires."""
    return Workload(
        title="count and max by auction over [RANGE 10 SECONDS]; every change, against OVER",
        weir_arguments=weir_on_bids(bids, """
            SELECT auction, count(*) AS n, max(price) AS high
            FROM bids [RANGE 10 SECONDS] GROUP BY auction"""),
        counts_changes=True,
        peer_query=f"""
            SELECT dateTime, auction, count(*) OVER recent AS n, max(price) OVER recent AS high
            FROM {peer_bids(bids)}
            WINDOW recent AS (PARTITION BY auction ORDER BY epoch_ms(dateTime)
                              RANGE 9999 PRECEDING)""",
        comparison="""
            FROM peer ASOF LEFT JOIN (
                SELECT _time, auction,
                       max(n) FILTER (_diff = 1) AS n, max(high) FILTER (_diff = 1) AS high
                FROM weir GROUP BY ALL
            ) AS held ON peer.auction = held.auction AND peer.dateTime >= held._time
            WHERE peer.n IS DISTINCT FROM held.n OR peer.high IS DISTINCT FROM held.high""",
    )


def one_liner_workload(readings: Path) -> Workload:
    """Both infer the schema. DuckDB's float sums are not exact, so the last digits may differ."""
    query = "SELECT ISTREAM(avg(value)) FROM stdin [RANGE 1 HOUR]"
    return Workload(
        title=query,
        weir_arguments=[query, str(readings)],
        peer_query=f"""
            SELECT timestamp,
                   avg(value) OVER (ORDER BY epoch_ms(timestamp) RANGE 3599999 PRECEDING) AS avg
            FROM {peer_readings(readings)}""",
        other_peer_queries={"only reading": f"FROM {peer_readings(readings)}"},
        comparison="""
            FROM peer ASOF LEFT JOIN weir ON peer.timestamp >= weir._time
            WHERE weir.avg IS NULL OR abs(peer.avg - weir.avg) > 1e-9""",
    )
