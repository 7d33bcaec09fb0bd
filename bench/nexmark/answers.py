"""An answer is a bag of rows, each a line of CSV as Weir prints it. No field needs quotes."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from commands import BenchmarkError
from peer import DuckDB
from workloads import quoted

from .suite import Input

Answer = Counter[str]


def net_of(changes: Iterable[str]) -> Answer:
    """Each change is a signed count, a comma and a row."""
    answer: Answer = Counter()
    for change in changes:
        count, row = change.split(",", 1)
        answer[row] += int(count)
    return Counter({row: count for row, count in answer.items() if count != 0})


def latest_by_key(changes: Iterable[str]) -> Answer:
    """For changes in which a row replaces the one with the same first column."""
    latest = {change.split(",", 2)[1]: change for change in changes}
    return net_of(change for change in latest.values() if not change.startswith("-"))


def weir_answer(printed: str) -> Answer:
    """All the rows of a stream, or what the changes of a relation add up to."""
    header, *lines = printed.splitlines()
    if header.startswith("_time,"):
        lines = [line.split(",", 1)[1] for line in lines]
    return net_of(lines) if header.startswith("_time,_diff,") else Counter(lines)


def archived_files(output: Path) -> list[tuple[str, Path]]:
    """What q10 wrote, each file with its partition. Flink hides those it has not finished."""
    return [(path.parent.relative_to(output / "archive").as_posix(), path)
            for path in output.glob("archive/*/*/[!._]*")]


def weir_archive(output: Path) -> Answer:
    """Weir's files also have the partition's columns, which Flink leaves to the folder's name."""
    return Counter(f"{partition},{row.rsplit(',', 2)[0]}"
                   for partition, path in archived_files(output)
                   for row in weir_answer(path.read_text()).elements())


def flink_archive(output: Path) -> Answer:
    return Counter(f"{partition},{row}" for partition, path in archived_files(output)
                   for row in path.read_text().splitlines())


def totals_by_bidder(q12_answer: Answer) -> Answer:
    """Which window a bid arrives in differs from run to run, but each is in just one."""
    totals: Counter[str] = Counter()
    for row in q12_answer.elements():
        bidder, bids, _ = row.split(",", 2)
        totals[bidder] += int(bids)
    return Counter(f"{bidder},{bids}" for bidder, bids in totals.items())


def bids_by_bidder(source: Input) -> Answer:
    with (source.folder / "bid.csv").open() as file:
        totals = Counter(line.split(",", 2)[1] for line in file)
    return Counter(f"{bidder},{bids}" for bidder, bids in totals.items())


def q6_answer(duckdb: DuckDB, source: Input) -> Answer:
    return Counter(duckdb.lines_of(f"""
        WITH auction(id, item, description, initial_bid, reserve, ts, expires, seller) AS (
            FROM read_csv({quoted(source.folder / "auction.csv")}, header = false)
        ), bid(auction, bidder, price, channel, url, ts) AS (
            FROM read_csv({quoted(source.folder / "bid.csv")}, header = false)
        ), sale AS (
            SELECT a.id, a.seller, b.price, b.ts
            FROM auction a JOIN bid b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
            QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts) = 1
        )
        SELECT seller, id, sum(price) OVER recent // count(*) OVER recent FROM sale
        WINDOW recent AS (PARTITION BY seller ORDER BY ts ROWS 9 PRECEDING)"""))


def require_same(name: str, found: Answer, expected: Answer) -> None:
    if found != expected:
        rows = [row for row in found.keys() | expected.keys() if found[row] != expected[row]]
        examples = [f"  Weir has {found[row]} and should have {expected[row]} of {row}"
                    for row in sorted(rows)[:5]]
        raise BenchmarkError(f"the answers to {name} differ in {len(rows):,} rows, such as\n"
                             + "\n".join(examples))
    if not found:
        raise BenchmarkError(f"the answer to {name} is empty, which proves nothing")
