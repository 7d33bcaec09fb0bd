"""An HTTP server that keeps the requests that it gets, and answers as a test tells it to."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from server_harness import HOST


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status = self.server.answer(body)
        self.server.requests.append((status, self.headers, body))
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.requests = []
        self.answer = lambda body: 200
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def handle_error(self, request, client_address):
        """Its client is killed on purpose."""

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def taken(self):
        return [(headers, body) for status, headers, body in self.requests if status == 200]
