"""Stands between a client and its server on loopback, and counts what the server sends."""

import contextlib
import socket
import threading
from typing import Self

from servers import HOST


class Meter:
    def __init__(self, server_port: int) -> None:
        self.server_port = server_port
        self.byte_count = 0
        self.lock = threading.Lock()
        self.listener = socket.create_server((HOST, 0))
        self.port = int(self.listener.getsockname()[1])

    def __enter__(self) -> Self:
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=[client], daemon=True).start()

    def serve(self, client: socket.socket) -> None:
        address = (HOST, self.server_port)
        with client, contextlib.suppress(OSError), socket.create_connection(address) as server:
            asking = threading.Thread(target=self.carry, args=[client, server, False], daemon=True)
            asking.start()
            self.carry(server, client, True)
            asking.join()

    def carry(self, source: socket.socket, target: socket.socket, is_counted: bool) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                with self.lock:
                    self.byte_count += len(data) * is_counted
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
