"""Writes examples/traffic.pcap: made-up traffic between addresses that are kept for documentation.

Run it after a change: python3 tests/example_traffic.py
"""

from collections.abc import Iterator

from captures import (ACK, FIN, ICMP, PUSH, RST, START, SYN, TCP, UDP, Pcap, arp, echo, ethernet,
                      ipv4, ipv6, tcp, udp)
from command import ROOT

PATH = ROOT / "examples" / "traffic.pcap"
WEB_SERVER, NAME_SERVER, SCANNER = "198.51.100.80", "198.51.100.53", "203.0.113.66"

Event = tuple[int, int, str, str, bytes]  # milliseconds, protocol, source, destination, segment


def look_up(start: int, client: str, port: int) -> Iterator[Event]:
    question = b"\x07example\x03com\x00\x00\x01\x00\x01"
    answer = bytes.fromhex("c00c 0001 0001 0000003c 0004 c6336450")
    query = bytes.fromhex("0001 0100 0001 0000 0000 0000") + question
    reply = bytes.fromhex("0001 8180 0001 0001 0000 0000") + question + answer
    yield start, UDP, client, NAME_SERVER, udp(port, 53, query)
    yield start + 12, UDP, NAME_SERVER, client, udp(53, port, reply)


def fetch(start: int, client: str, server: str, port: int, path: str, size: int) -> Iterator[Event]:
    request = f"GET {path} HTTP/1.1\r\nHost: example.com\r\n\r\n".encode()
    response = f"HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n".encode() + b"." * size
    turns = [(SYN, b""), (SYN | ACK, b""), (PUSH | ACK, request), (PUSH | ACK, response),
             (FIN | ACK, b""), (FIN | ACK, b""), (ACK, b"")]
    for turn, (flags, data) in enumerate(turns):
        if turn % 2 == 0:
            yield start + 10 * turn, TCP, client, server, tcp(port, 80, flags, data)
        else:
            yield start + 10 * turn, TCP, server, client, tcp(80, port, flags, data)


def scan(start: int) -> Iterator[Event]:
    for turn, port in enumerate([21, 22, 23, 25, 110, 143, 445, 3389]):
        time = start + 100 * turn
        yield time, TCP, SCANNER, WEB_SERVER, tcp(61000, port, SYN)
        yield time + 1, TCP, WEB_SERVER, SCANNER, tcp(port, 61000, RST | ACK)


def ping(start: int, client: str) -> Iterator[Event]:
    yield start, ICMP, client, WEB_SERVER, echo(8, b"are you there?")
    yield start + 9, ICMP, WEB_SERVER, client, echo(0, b"are you there?")


def capture() -> bytes:
    events = sorted([
        *look_up(100, "192.0.2.10", 50001),
        *fetch(150, "192.0.2.10", WEB_SERVER, 40001, "/", 900),
        *ping(1200, "192.0.2.11"),
        *fetch(2500, "2001:db8::12", "2001:db8:1::80", 40002, "/news", 400),
        *scan(4000),
        *look_up(6100, "192.0.2.11", 50002),
        *fetch(6150, "192.0.2.11", WEB_SERVER, 40003, "/logo.png", 1200),
    ])
    pcap = Pcap()
    parts = [pcap.header(), pcap.packet(arp())]
    for number, (time, protocol, source, destination, segment) in enumerate(events, 1):
        if ":" in source:
            datagram = ipv6(protocol, segment, source, destination)
        else:
            datagram = ipv4(protocol, segment, source, destination, identification=number)
        parts.append(pcap.packet(ethernet(datagram), START + time * 10**6))
    return b"".join(parts)


if __name__ == "__main__":
    PATH.write_bytes(capture())
