"""A client that speaks PostgreSQL's protocol message by message, and can get it wrong."""

import socket
import ssl
import struct

TIMEOUT_SECONDS = 60
VERSION = 3 << 16
CANCEL_REQUEST, SSL_REQUEST, GSS_REQUEST = (1234 << 16 | code for code in (5678, 5679, 5680))

Value = str | bytes | None


def text(value: str) -> bytes:
    return value.encode(errors="surrogateescape") + b"\0"


def message(kind: str, body: bytes = b"") -> bytes:
    return kind.encode() + struct.pack("!I", len(body) + 4) + body


def packet(code: int, body: bytes = b"") -> bytes:
    return message("", struct.pack("!I", code) + body)


def startup(version: int = VERSION, **parameters: str) -> bytes:
    pairs = b"".join(text(name) + text(value) for name, value in parameters.items())
    return packet(version, pairs + b"\0")


def counted(code: str, items: tuple[int, ...]) -> bytes:
    return struct.pack(f"!H{len(items)}{code}", len(items), *items)


def sized(value: Value) -> bytes:
    if value is None:
        return struct.pack("!i", -1)
    data = value.encode() if isinstance(value, str) else value
    return struct.pack("!i", len(data)) + data


def query(sql: str) -> bytes:
    return message("Q", text(sql))


def parse(sql: str, name: str = "", types: tuple[int, ...] = ()) -> bytes:
    return message("P", text(name) + text(sql) + counted("I", types))


def bind(*values: Value, portal: str = "", name: str = "", formats: tuple[int, ...] = (),
         results: tuple[int, ...] = ()) -> bytes:
    return message("B", text(portal) + text(name) + counted("H", formats)
                   + struct.pack("!H", len(values)) + b"".join(map(sized, values))
                   + counted("H", results))


def describe(kind: str, name: str = "") -> bytes:
    return message("D", kind.encode() + text(name))


def execute(portal: str = "", limit: int = 0) -> bytes:
    return message("E", text(portal) + struct.pack("!I", limit))


def close(kind: str, name: str = "") -> bytes:
    return message("C", kind.encode() + text(name))


def run(sql: str) -> bytes:
    return parse(sql) + bind() + execute()


def copy_data(data: str) -> bytes:
    return message("d", data.encode())


SYNC, FLUSH, COPY_DONE, TERMINATE = map(message, "SHcX")


def show_columns(body: bytes) -> str:
    """Each is name:type, with a star if it is binary."""
    columns = []
    rest = body[2:]
    while rest:
        name, rest = rest.split(b"\0", 1)
        _, _, kind, _, _, is_binary = struct.unpack_from("!IhIhih", rest)
        columns.append(f"{name.decode()}:{kind}{'*' * is_binary}")
        rest = rest[18:]
    return ",".join(columns)


def show_row(body: bytes) -> str:
    """A value that cannot be printed is in hexadecimal."""
    values = []
    rest = body[2:]
    while rest:
        length, = struct.unpack_from("!i", rest)
        value, rest = rest[4:4 + max(length, 0)], rest[4 + max(length, 0):]
        shown = value.decode(errors="surrogateescape")
        values.append("NULL" if length < 0 else shown if shown.isprintable() else value.hex())
    return ",".join(values)


class Client:
    """Shows each message as its type and the gist of its fields, such as "E 42601" or "D 1,a"."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.body = b""  # of the latest message
        self.report: dict[str, str] = {}  # the latest error or notice
        self.variables: dict[str, str] = {}
        self.key = b""

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def encrypt(self, tls: ssl.SSLContext) -> None:
        self.input.close()
        self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.input = self.socket.makefile("rb")

    def send(self, *messages: bytes) -> None:
        self.socket.sendall(b"".join(messages))

    def show(self, kind: str, body: bytes) -> str:
        if kind in "EN":
            self.report = {part[0]: part[1:] for part in body.decode().split("\0") if part}
            return self.report["C"] + (" FATAL" if self.report["V"] == "FATAL" else "")
        if kind == "S":
            name, value, _ = body.decode().split("\0")
            self.variables[name] = value
            return f"{name}={value}"
        if kind == "K":
            self.key = body
        elif kind == "R":
            return str(struct.unpack_from("!I", body)[0])
        elif kind == "t":
            return ",".join(str(oid) for oid, in struct.iter_unpack("!I", body[2:]))
        elif kind in "CZd":
            return body.decode(errors="replace").rstrip("\0\n")
        return show_columns(body) if kind == "T" else show_row(body) if kind == "D" else ""

    def receive(self) -> str:
        """The next message, or "closed"."""
        try:
            header = self.input.read(5)
        except ConnectionResetError:
            header = b""
        if not header:
            return "closed"
        kind, length = struct.unpack("!cI", header)
        self.body = self.input.read(length - 4)
        return f"{kind.decode()} {self.show(kind.decode(), self.body)}".rstrip(" ")

    def until(self, last: str) -> list[str]:
        """The messages up to one that starts with `last`, or to the end of the connection."""
        messages = [self.receive()]
        while not messages[-1].startswith(last) and messages[-1] != "closed":
            messages.append(self.receive())
        return messages

    def ask(self, *messages: bytes, last: str = "Z") -> str:
        self.send(*messages)
        return " | ".join(self.until(last))

    def log_in(self, **parameters: str) -> str:
        """The last message, or the error before it."""
        self.send(startup(**{"user": "weir"} | parameters))
        messages = self.until("Z")
        return messages[-2] if messages[-1] == "closed" else messages[-1]

    def cancel(self, key: bytes | None = None) -> None:
        """Returns once the server has taken the request."""
        other = Client(self.port)
        other.send(packet(CANCEL_REQUEST, key or self.key))
        assert other.receive() == "closed"
        other.close()
