"""Real Redis and poolscope processes, and a stand-in for poolscope that keeps what it is sent."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")
Self = TypeVar("Self")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def until(probe: Callable[[], Result], seconds: float = 30) -> Result:
    """Poll until the probe gives something true."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return result


class Server:
    def __init__(self) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)

    def launch(self, *command: str) -> None:
        environment = {key: value for key, value in os.environ.items() if not key.startswith("POOLSCOPE_")}
        self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL)
        until(self._listens)

    def _listens(self) -> bool:
        assert self.process.poll() is None, "the server has exited"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


class RedisServer(Server):
    def __init__(self, *lines: str, sentinel: bool = False) -> None:
        super().__init__()
        self.url = f"redis://{self.address}"
        self.socket = str(self.folder / "socket")
        config = [f"port {self.port}", "bind 127.0.0.1", f"unixsocket {self.socket}", *lines]
        (self.folder / "redis.conf").write_text("\n".join(config))
        self.launch("redis-server", "redis.conf", *(["--sentinel"] if sentinel else ["--save", ""]))


class Poolscope(Server):
    def __init__(self, redis_url: str) -> None:
        super().__init__()
        self.url = f"http://{self.address}"
        options = ["--listen", self.address, "--data-dir", str(self.folder), "--redis", redis_url]
        self.launch(os.environ["POOLSCOPE_BIN"], "serve", *options)

    def get(self, what: str, app: str) -> list[dict[str, Any]]:
        with urllib.request.urlopen(f"{self.url}/api/v1/{what}", timeout=30) as response:
            return [row for row in json.load(response)[what] if row["app"] == app]


class Collector:
    """Answers with `status` and `answer`, or with the bytes of `raw`; never, while `hung`."""

    def __init__(self) -> None:
        self.pushes: list[dict[str, Any]] = []
        self.requests: list[tuple[str, str | None]] = []
        self.status, self.answer = 200, b"{}"
        self.raw: bytes | None = None
        self.hung = False
        self._closing = threading.Event()
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                head = f"HTTP/1.0 {collector.status} X\r\nLocation: /elsewhere\r\n\r\n".encode()
                reply = head + collector.answer if collector.raw is None else collector.raw
                collector.requests.append((self.path, self.headers["Authorization"]))
                collector.pushes.append(json.loads(body))
                if collector.hung:
                    collector._closing.wait()
                with suppress(OSError):
                    self.wfile.write(reply)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def fresh(self) -> dict[str, dict[str, Any]]:
        """The pools, by name, of a push that was put together after this call."""
        now = time.time()
        until(lambda: sum(push["sent"] > now for push in self.pushes[-2:]) == 2)
        return {pool["name"]: pool for pool in self.pushes[-1]["pools"]}

    def __enter__(self) -> "Collector":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
