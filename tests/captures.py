"""Builds packets and capture files, a layer at a time. Checksums are left as zeros."""

import ipaddress
import struct
from collections.abc import Iterable
from dataclasses import dataclass

LOOPBACK, ETHERNET, RAW_IP, OPENBSD_LOOPBACK = 0, 1, 101, 108
COOKED, RAW_IPV4, RAW_IPV6, COOKED_2 = 113, 228, 229, 276

HOP_BY_HOP, ICMP, TCP, UDP, ROUTING, FRAGMENT, GRE = 0, 1, 6, 17, 43, 44, 47
AUTHENTICATION, ICMPV6, NO_NEXT_HEADER, DESTINATION_OPTIONS, SCTP = 51, 58, 59, 60, 132

FIN, SYN, RST, PUSH, ACK = 0x01, 0x02, 0x04, 0x08, 0x10

MICROSECONDS, NANOSECONDS, LONG_HEADERS = 0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34

START = 1_709_287_200 * 10**9  # 2024-03-01 10:00:00 UTC, in nanoseconds
CLIENT, SERVER = "192.0.2.1", "198.51.100.200"
CLIENT_6, SERVER_6 = "2001:db8::1", "2001:db8:0:1:abcd:0:0:200"
HARDWARE_ADDRESS = bytes.fromhex("00005e005301")
SHORTEST_ETHERNET_FRAME = 60


def tcp(source: int, destination: int, flags: int, data: bytes = b"",
        options: bytes = b"") -> bytes:
    words = 5 + len(options) // 4
    header = struct.pack("!HHIIBBHHH", source, destination, 1, 1, words << 4, flags, 8192, 0, 0)
    return header + options + data


def udp(source: int, destination: int, data: bytes = b"") -> bytes:
    return struct.pack("!HHHH", source, destination, 8 + len(data), 0) + data


def sctp(source: int, destination: int, chunks: bytes) -> bytes:
    return struct.pack("!HHII", source, destination, 1, 0) + chunks


def echo(kind: int, data: bytes) -> bytes:
    return struct.pack("!BBHHH", kind, 0, 0, 1, 1) + data


def ipv4(protocol: int, body: bytes, source: str = CLIENT, destination: str = SERVER, *,
         identification: int = 7, ttl: int = 64, fragment: int = 0, options: bytes = b"",
         length: int | None = None) -> bytes:
    header_length = 20 + len(options)
    length = header_length + len(body) if length is None else length
    header = struct.pack("!BBHHHBBH", 0x40 | header_length // 4, 0, length, identification,
                         fragment, ttl, protocol, 0)
    return header + addresses(source, destination) + options + body


def ipv6(protocol: int, body: bytes, source: str = CLIENT_6, destination: str = SERVER_6, *,
         ttl: int = 64, length: int | None = None) -> bytes:
    header = struct.pack("!IHBB", 6 << 28, len(body) if length is None else length, protocol, ttl)
    return header + addresses(source, destination) + body


def addresses(*texts: str) -> bytes:
    return b"".join(ipaddress.ip_address(text).packed for text in texts)


def ipv6_options(protocol: int, body: bytes, length: int = 8) -> bytes:
    """A hop-by-hop or destination header that holds only padding."""
    return bytes([protocol, length // 8 - 1, 1, length - 4]) + bytes(length - 4) + body


def ipv6_fragment(protocol: int, body: bytes, identification: int, offset: int) -> bytes:
    return struct.pack("!BBHI", protocol, 0, offset | 1, identification) + body


def ethertype(datagram: bytes) -> bytes:
    return b"\x86\xdd" if datagram[0] >> 4 == 6 else b"\x08\x00"


def ethernet(datagram: bytes, tags: Iterable[int] = (), kind: bytes | None = None) -> bytes:
    vlans = b"".join(struct.pack("!HH", tag, 100) for tag in tags)
    frame = 2 * HARDWARE_ADDRESS + vlans + (kind or ethertype(datagram)) + datagram
    return frame.ljust(SHORTEST_ETHERNET_FRAME, b"\0")


def arp() -> bytes:
    request = struct.pack("!HHBBH", 1, 0x0800, 6, 4, 1)
    request += HARDWARE_ADDRESS + addresses(CLIENT) + bytes(6) + addresses("192.0.2.254")
    return ethernet(request, kind=b"\x08\x06")


def cooked(datagram: bytes) -> bytes:
    return struct.pack("!HHH8s", 0, 1, 6, HARDWARE_ADDRESS) + ethertype(datagram) + datagram


def cooked_2(datagram: bytes) -> bytes:
    return ethertype(datagram) + struct.pack("!HIHBB8s", 0, 1, 1, 0, 6, HARDWARE_ADDRESS) + datagram


def loopback(datagram: bytes, order: str, ipv6_family: int) -> bytes:
    return struct.pack(order + "I", ipv6_family if datagram[0] >> 4 == 6 else 2) + datagram


@dataclass
class Pcap:
    """Writes the parts of a pcap file. Times are in nanoseconds."""

    link: int = ETHERNET
    order: str = "<"
    magic: int = MICROSECONDS
    snap_length: int = 262144

    def header(self) -> bytes:
        return struct.pack(self.order + "IHHIIII", self.magic, 2, 4, 0, 0, self.snap_length,
                           self.link)

    def packet(self, frame: bytes, time: int = START, captured: int | None = None) -> bytes:
        kept = frame[:self.snap_length if captured is None else captured]
        seconds, fraction = divmod(time, 10**9)
        fraction //= 1 if self.magic == NANOSECONDS else 1000
        header = struct.pack(self.order + "IIII", seconds, fraction, len(kept), len(frame))
        return header + bytes(8 if self.magic == LONG_HEADERS else 0) + kept

    def file(self, frames: Iterable[bytes]) -> bytes:
        packets = (self.packet(frame, START + 250_000_999 * n) for n, frame in enumerate(frames))
        return self.header() + b"".join(packets)


@dataclass
class Pcapng:
    """Writes the blocks of a pcapng file. Times are in the ticks of their interface."""

    order: str = "<"

    def block(self, kind: int, body: bytes) -> bytes:
        body += bytes(-len(body) % 4)
        length = struct.pack(self.order + "I", len(body) + 12)
        return struct.pack(self.order + "I", kind) + length + body + length

    def section(self, major_version: int = 1) -> bytes:
        body = struct.pack(self.order + "IHHq", 0x1A2B3C4D, major_version, 0, -1)
        return self.block(0x0A0D0D0A, body)

    def interface(self, link: int = ETHERNET, snap_length: int = 0, resolution: int = 6) -> bytes:
        options = struct.pack(self.order + "HHB3xHH", 9, 1, resolution, 0, 0)
        return self.block(1, struct.pack(self.order + "HHI", link, 0, snap_length) + options)

    def packet(self, frame: bytes, ticks: int = START // 1000, interface: int = 0) -> bytes:
        fields = (interface, *divmod(ticks, 2**32), len(frame), len(frame))
        return self.block(6, struct.pack(self.order + "IIIII", *fields) + frame)

    def obsolete_packet(self, frame: bytes, ticks: int, interface: int) -> bytes:
        fields = (interface, 3, *divmod(ticks, 2**32), len(frame), len(frame))
        return self.block(2, struct.pack(self.order + "HHIIII", *fields) + frame)

    def simple_packet(self, frame: bytes) -> bytes:
        return self.block(3, struct.pack(self.order + "I", len(frame)) + frame)

    def statistics(self) -> bytes:
        return self.block(5, bytes(12))

    def file(self, frames: Iterable[bytes]) -> bytes:
        packets = (self.packet(frame, START + 250_000_999 * n) for n, frame in enumerate(frames))
        return self.section() + self.interface(resolution=9) + b"".join(packets) + self.statistics()
