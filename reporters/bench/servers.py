"""A Redis for the benchmark, and a stand-in for poolscope that can find every pool suspect."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "python"))
from tests.servers import RedisServer

PATIENCE_SECONDS = 20


@contextmanager
def redis() -> Iterator[tuple[int, int]]:
    """Its port and its process id. The key `cart` has 100 bytes."""
    with RedisServer() as server:
        fill = ["redis-cli", "-p", str(server.port), "SET", "cart", "x" * 100]
        subprocess.run(fill, capture_output=True, check=True)
        yield server.port, server.process.pid


class Collector(ThreadingHTTPServer):
    def __init__(self, suspect: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Push)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.suspect = suspect
        self.heard_of_pool = threading.Event()

    def forget(self) -> None:
        self.heard_of_pool.clear()

    def await_pool(self) -> None:
        if not self.heard_of_pool.wait(PATIENCE_SECONDS):
            raise SystemExit("the app reports no pool")

    def handle_error(self, request: object, client_address: object) -> None:
        """Apps are killed, sometimes in the middle of a push."""


class _Push(BaseHTTPRequestHandler):
    server: Collector

    def do_POST(self) -> None:
        pools = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["pools"]
        suspects = [pool["name"] for pool in pools if self.server.suspect]
        answer = json.dumps({"capture_sites": suspects}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)
        if any(pool.get("borrowed") for pool in pools):
            self.server.heard_of_pool.set()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def collector(suspect: bool) -> Iterator[Collector]:
    with Collector(suspect) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
