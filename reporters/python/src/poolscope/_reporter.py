"""The reporter's life: start, a thread for each poolscope, forks, and the goodbye."""

import atexit
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._hooks import Hooks, installed_packages
from ._registry import Registry
from ._sender import Sender
from ._settings import MAX_NAME_BYTES, Settings, clip

GOODBYE_SECONDS = 1.0
# A server that preloads the app forks just after start(), which is safest with our threads asleep.
FIRST_PUSH_SECONDS = 1.0


class Session:
    """The pushes of one process, from the first to the goodbye."""

    def __init__(self, settings: Settings, registry: Registry, forked: bool) -> None:
        self._settings = settings
        self._registry = registry
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        identity = {
            "app": settings.app,
            "process": _process_name(settings.process, forked),
            "started": time.time(),
            "version": settings.version,
            "address": settings.address,
            "labels": settings.labels,
        }
        self._identity = {key: value for key, value in identity.items() if value}

    def begin(self) -> None:
        for endpoint in self._settings.endpoints:
            sender = Sender(endpoint, self._settings.token)
            thread = threading.Thread(target=self._push_until_stopped, args=(sender,), daemon=True)
            thread.name = "poolscope"
            thread.start()
            self._threads.append(thread)

    def end(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + GOODBYE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _push_until_stopped(self, sender: Sender) -> None:
        interval = self._settings.interval
        if self._stopping.wait(min(interval, FIRST_PUSH_SECONDS)):
            return  # Nothing was said, so there is nothing to take back.
        while True:
            due = time.monotonic() + interval
            try:
                self._push(sender)
            except Exception as error:
                sender.failed(error)
            if self._stopping.wait(max(due - time.monotonic(), interval / 10)):
                break
        with suppress(Exception):
            sender.push(self._body(pools=[], complete=True, goodbye=True))

    def _push(self, sender: Sender) -> None:
        pools, complete = self._registry.read()
        self._registry.suspect(sender, sender.push(self._body(pools=pools, complete=complete)))

    def _body(self, **content: Any) -> dict[str, Any]:
        return {**self._identity, "sent": time.time(), **content}


class Reporter:
    def __init__(self) -> None:
        self.registry = Registry(on_new_pool=self._ensure_session)
        self.hooks: dict[str, Hooks] = {}
        self._settings: Settings | None = None
        self._session: Session | None = None
        self._pid = os.getpid()
        self._forked = False
        self._lock = threading.RLock()
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._notice_fork)

    def start(self, settings: Settings) -> None:
        self._notice_fork()
        with self._lock:
            if self._settings is not None:
                return
            packages = installed_packages()
            if not packages:
                raise ImportError("neither redis nor valkey is installed")
            for package in packages:
                if package not in self.hooks:
                    self.hooks[package] = Hooks(package, self.registry, on_connect=self._notice_fork)
            self._settings = settings
            self.registry.enabled = True
            self._ensure_session()
            for hooks in self.hooks.values():
                hooks.find_existing()

    def stop(self, **_signal_arguments: object) -> None:
        self._notice_fork()
        with self._lock:
            session, self._session, self._settings = self._session, None, None
            self.registry.enabled = False
            if session is not None:
                session.end()
            self.registry.clear()

    def _notice_fork(self) -> None:
        """Drop the parent's counts and threads. The child reports from its first borrow on.

        Also called on each connect, for servers that fork from C and run no hooks.
        """
        if self._pid != os.getpid():
            self._pid = os.getpid()
            self._forked = True
            self._lock = threading.RLock()
            self._session = None
            self.registry.clear()

    def _ensure_session(self) -> None:
        self._notice_fork()
        if self._session is not None:
            return
        with self._lock:
            if self._session is None and self._settings is not None:
                self._session = Session(self._settings, self.registry, self._forked)
                self._session.begin()
                self._stop_with_worker()

    def _stop_with_worker(self) -> None:
        """Workers of multiprocessing and Celery leave through os._exit, which skips atexit."""
        if util := sys.modules.get("multiprocessing.util"):
            util.Finalize(None, self.stop, exitpriority=0)
        if signals := sys.modules.get("celery.signals"):
            signals.worker_process_shutdown.connect(self.stop, weak=False)


def _process_name(given: str, forked: bool) -> str:
    if given and not forked and not _is_worker():
        return clip(given)
    # Workers share their settings, and one name would merge their pools.
    suffix = f":{os.getpid()}"
    return clip(given or socket.gethostname(), MAX_NAME_BYTES - len(suffix)) + suffix


def _is_worker() -> bool:
    """Whether this process was forked or spawned as a worker before it imported us."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        return True
    forked_without_exec = 0x40  # PF_FORKNOEXEC, in the flags of proc_pid_stat(5)
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
    except OSError:
        return False
    return bool(flags & forked_without_exec)


reporter = Reporter()
