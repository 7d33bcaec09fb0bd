"""Each connector's rate, into and out of `weir serve --data`. All that arrives is checked."""

import socket
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from brokers import Mosquitto, Nats
from commands import BenchmarkError
from context import Bench
from figures import at_most
from kafka_mock import Kafka
from meter import Meter
from servers import HOST, PATIENCE_SECONDS, Postgres, Server, Weir

COLUMNS = "(id BIGINT, auction BIGINT, price BIGINT, channel TEXT)"
KAFKA_PARTITIONS = 64  # so that the mock keeps all the messages
POLL_SECONDS = 0.02
STATEMENT_ROWS = 50_000

Rates = dict[str, float]


def bids(last: int, first: int = 1) -> str:
    return ("SELECT n AS id, n % 1000 AS auction, n % 100 AS price, 'channel-' || n % 7 AS channel"
            f" FROM generate_series({first}, {last}) n")


def totals(count: int) -> str:
    return f"{count}|{count * (count + 1) // 2}"


def rate_until(count: int, started: float, server: Server, sql: str, expected: str) -> float:
    while (found := server.sql(sql).strip()) != expected:
        if time.monotonic() - started > PATIENCE_SECONDS:
            raise BenchmarkError(f"{server.name} answers {sql} with {found}, and not {expected}")
        time.sleep(POLL_SECONDS)
    return count / (time.monotonic() - started)


@contextmanager
def node(bench: Bench, is_durable: bool = True) -> Iterator[Weir]:
    with Weir(bench.server_folder, bench.program("weir"), is_durable) as weir:
        yield weir


def send(weir: Weir, target: str, count: int) -> float:
    """The time includes making the rows, and logging them."""
    weir.sql(f"CREATE STREAM outgoing {COLUMNS}", f"CREATE SINK k TO {target} AS TABLE outgoing")
    started = time.monotonic()
    weir.sql(*(f"INSERT INTO outgoing {bids(min(done + STATEMENT_ROWS, count), done + 1)}"
               for done in range(0, count, STATEMENT_ROWS)))
    return rate_until(count, started, weir, "SELECT unsent_messages FROM weir_views", "0")


def tally(weir: Weir, name: str = "incoming") -> None:
    """It reads every column."""
    weir.sql("CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(id), max(auction + price) AS top,"
             f" max(channel) FROM {name}")


def receive(weir: Weir, count: int) -> float:
    started = time.monotonic()
    tally(weir)
    return rate_until(count, started, weir, "SELECT count, sum FROM v", totals(count))


def round_trip(bench: Bench, uri: str, count: int) -> Rates:
    with node(bench) as weir:
        weir.sql(f"CREATE STREAM incoming {COLUMNS} FROM '{uri}'")
        return {"sink": send(weir, f"'{uri}'", count), "source": receive(weir, count)}


def measure_kafka(bench: Bench, count: int) -> Rates:
    with Kafka() as kafka:
        return round_trip(bench, kafka.create("bids", KAFKA_PARTITIONS), count)


def measure_nats(bench: Bench, count: int) -> Rates:
    with Nats(bench.server_folder) as nats:
        return round_trip(bench, nats.create("bids"), count)


def measure_mqtt(bench: Bench, count: int) -> Rates:
    with Mosquitto(bench.server_folder) as mosquitto:
        return round_trip(bench, f"mqtt://{HOST}:{mosquitto.port}/bids", count)


def measure_tcp(bench: Bench, count: int) -> Rates:
    with socket.create_server((HOST, 0)) as listener, node(bench) as weir:
        uri = f"'tcp://{HOST}:{listener.getsockname()[1]}'"
        pieces = []

        def drain() -> None:
            with listener.accept()[0] as connection:
                while piece := connection.recv(1 << 20):
                    pieces.append(piece)

        draining = threading.Thread(target=drain, daemon=True)
        draining.start()
        rates = {"sink": send(weir, uri, count)}
        weir.sql("DROP SINK k", f"CREATE STREAM incoming {COLUMNS} FROM {uri}")
        draining.join()
        with listener.accept()[0] as connection:
            threading.Thread(target=connection.sendall, args=[b"".join(pieces)],
                             daemon=True).start()
            return rates | {"source": receive(weir, count)}


def measure_webhook(bench: Bench, count: int) -> Rates:
    with node(bench) as weir, node(bench, is_durable=False) as receiver:
        receiver.sql(f"CREATE STREAM incoming {COLUMNS}")
        tally(receiver)
        rate = send(weir, f"'{receiver.http_url}/v1/ingest/incoming'", count)
        rate_until(count, time.monotonic(), receiver, "SELECT count, sum FROM v", totals(count))
        return {"sink": rate}


def measure_postgres(bench: Bench, count: int) -> Rates:
    postgres = Postgres(bench.server_folder, True)
    postgres.tuning = [*postgres.tuning, "wal_level=logical"]
    with postgres, node(bench) as weir:
        table = f"'postgres://bench@{HOST}:{postgres.port}/postgres' WITH (table = 'bids'"
        rates = {"sink": send(weir, f"{table}, key = 'id', create = true)", count)}
        weir.sql(f"CREATE TABLE incoming FROM {table})")
        rates["snapshot"] = receive(weir, count)
        weir.stop()
        postgres.sql("SET synchronous_commit = off",
                     f"DO $$ BEGIN FOR n IN 0..{count // 10 - 1} LOOP UPDATE bids SET id = -id"
                     " WHERE id BETWEEN 10 * n + 1 AND 10 * n + 10; COMMIT; END LOOP; END $$")
        weir.start()
        rates["updates"] = rate_until(count, time.monotonic(), weir, "SELECT count, -sum FROM v",
                                      totals(count))
        return rates


def measure_placement(bench: Bench, count: int) -> Rates:
    rates = {}
    sizes = []
    with node(bench) as provider:
        provider.sql(f"CREATE STREAM bids {COLUMNS} TIME BY id RETAIN {count} ROWS",
                     f"INSERT INTO bids {bids(count)}", f"HEARTBEAT bids AT {count}")
        for label, condition, ids in [("all rows", "true", range(1, count + 1)),
                                      ("1% of them", "price = 0", range(100, count + 1, 100))]:
            with node(bench) as weir, Meter(provider.port) as meter:
                started = time.monotonic()
                weir.sql("CREATE MATERIALIZED VIEW v AS SELECT * FROM"
                         f" 'weir://{HOST}:{meter.port}/bids' [RANGE {count}] WHERE {condition}")
                rates[label] = rate_until(count, started, weir,
                                          "SELECT stored_rows FROM weir_views", str(len(ids)))
                rate_until(count, started, weir, "SELECT sum(id) FROM v", str(sum(ids)))
                sizes.append(meter.byte_count)
    print(f"  the filter sends {at_most(100 * sizes[1] / sizes[0], 2, '% of the bytes')}")
    return rates


def part(name: str, measure: Callable[[Bench, int], Rates], share: int) -> Callable[[Bench], None]:
    """It takes one in `share` of the rows."""
    def report(bench: Bench) -> None:
        count = bench.rows // share // 100 * 100 or 100
        print(f"\n{name}: {count:,} rows", flush=True)
        rounds = [measure(bench, count) for _ in range(bench.runs)]
        for label in rounds[0]:
            rate = statistics.median(rates[label] for rates in rounds)
            print(f"  {label:22} {rate:12,.0f} rows/s", flush=True)
    return report


PARTS = {name: part(name, measure, share) for name, measure, share in [
    ("postgres", measure_postgres, 10), ("kafka", measure_kafka, 5), ("nats", measure_nats, 10),
    ("mqtt", measure_mqtt, 50), ("tcp", measure_tcp, 5), ("webhook", measure_webhook, 250),
    ("placement", measure_placement, 5),
]}
