"""The pools of this process, by weak reference, and their names."""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Any, Generic, TypeVar

from . import _pools
from ._ledger import SITE_GAP, SUSPECT_SITE_GAP, Ledger
from ._sender import log
from ._settings import MAX_NAME_BYTES, clip

MAX_POOLS = 500
Value = TypeVar("Value")


class WeakTable(Generic[Value]):
    """A value for each of some objects. Unlike a WeakKeyDictionary, any thread may list it."""

    def __init__(self) -> None:
        self._rows: dict[int, tuple[weakref.ref[Any], Value]] = {}

    def put(self, owner: object, value: Value) -> None:
        rows, key = self._rows, id(owner)
        rows[key] = weakref.ref(owner, lambda _: rows.pop(key, None)), value

    def items(self) -> Iterator[tuple[Any, Value]]:
        for reference, value in self._rows.copy().values():
            if (owner := reference()) is not None:
                yield owner, value


class Registry:
    def __init__(self, on_new_pool: Callable[[], None]) -> None:
        self.enabled = False
        self.ledgers: dict[int, Ledger] = {}  # by id(pool)
        self.keepers: WeakTable[None] = WeakTable()
        self._names: WeakTable[str] = WeakTable()
        self._on_new_pool = on_new_pool
        self.clear()

    def clear(self) -> None:
        """Forget all counts, as after a fork. Names stay."""
        for ledger in self.ledgers.copy().values():
            ledger.retire()
        self.ledgers.clear()
        self._reading = threading.Lock()
        self._suspects: dict[object, frozenset[str]] = {}
        self._warned: set[str] = set()

    def watch(self, pool: Any, library: str) -> Ledger | None:
        """Begin to count for a pool. Connections that are out already are timed from now."""
        if not self.enabled:
            return None
        try:
            self._on_new_pool()
            ledgers, key = self.ledgers, id(pool)
            fresh = Ledger(weakref.ref(pool, lambda _: ledgers.pop(key, None)), library)
            ledger = ledgers.setdefault(key, fresh)
            if ledger is fresh and not _is_inherited(pool):
                lent, free = _pools.lent_and_free(pool)
                for connection in free:
                    ledger.adopt(connection)
                for connection in lent:
                    account = ledger.adopt(connection)
                    account.borrowed, account.since = 1, monotonic()
        except Exception as error:
            self._warn_once("unreadable", f"cannot read a {type(pool).__name__}: {error!r}")
        return self.ledgers.get(id(pool))

    def give_name(self, owner: object, name: str) -> None:
        if not any(hasattr(owner, part) for part in ("nodes_manager", "connection_pool", "get_connection")):
            raise TypeError(f"a {type(owner).__name__} is not a client or a pool")
        # The name goes with the pool, which may outlive this client.
        self._names.put(getattr(owner, "connection_pool", owner), str(name))

    def suspect(self, asker: object, names: frozenset[str]) -> None:
        """Capture sites eagerly in the pools that any poolscope now asks for."""
        with self._reading:
            self._suspects[asker] = names
            wanted = frozenset().union(*self._suspects.values())
            for ledger in self.ledgers.copy().values():
                ledger.site_gap = SUSPECT_SITE_GAP if ledger.name in wanted else SITE_GAP

    def read(self) -> tuple[list[dict[str, Any]], bool]:
        """The pools, and whether that is all of them."""
        with self._reading:
            kept = self._kept_connections()
            given = self._given_names()
            ledgers = self.ledgers.copy().values()
            taken = {ledger.name for ledger in ledgers}
            reports: list[dict[str, Any]] = []
            complete = True
            for ledger in ledgers:
                pool = ledger.pool()
                if pool is None or _is_inherited(pool):
                    continue
                if ledger.closed and not ledger.reopened:
                    taken.discard(ledger.name)
                    ledger.name = ledger.wanted_name = ""
                    continue
                if len(reports) == MAX_POOLS:
                    self._warn_once("many", f"only the first {MAX_POOLS} pools are reported")
                    return reports, False
                try:
                    _assign_name(ledger, pool, given.get(id(pool)) or _pools.default_name(pool), taken)
                    reports.append({"name": ledger.name, **_pools.read(pool, ledger, kept)})
                except Exception as error:
                    self._warn_once("unreadable", f"cannot read a {type(pool).__name__}: {error!r}")
                    complete = False
            return reports, complete

    def _kept_connections(self) -> set[int]:
        """Those of subscriptions, monitors, and clients that are built around one connection."""
        kept = set()
        for keeper, _ in self.keepers.items():
            single = _own(keeper, "_single_connection_client") or _own(keeper, "single_connection_client")
            # Redis.client() takes one from a pool that others use, and is meant to give it back.
            if not single or _own(keeper, "auto_close_connection_pool"):
                kept.add(id(_own(keeper, "connection")))
        return kept

    def _given_names(self) -> dict[int, str]:
        names = {}
        for owner, name in self._names.items():
            names[id(owner)] = name
            if hasattr(owner, "nodes_manager"):
                for node in owner.nodes_manager.nodes_cache.copy().values():
                    client = getattr(node, "redis_connection", getattr(node, "valkey_connection", None))
                    names[id(client.connection_pool if client else getattr(node, "_free", None))] = name
        return names

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            log.warning("poolscope: %s", message)


def _own(owner: object, name: str) -> Any:
    """An attribute or None. getattr would wake a proxy, and vars slows every later use of the object."""
    try:
        return object.__getattribute__(owner, name)
    except AttributeError:
        return None


def _is_inherited(pool: Any) -> bool:
    """Whether a pool still shows the parent's connections, which it drops at its first use."""
    return getattr(pool, "pid", os.getpid()) != os.getpid()


def _assign_name(ledger: Ledger, pool: Any, wanted: str, taken: set[str]) -> None:
    if ledger.wanted_name == wanted:
        return
    taken.discard(ledger.name)
    node = f"@{_pools.server(pool)}" if _pools.is_cluster_node(pool) else ""
    for number in itertools.count(1):
        suffix = clip((f"#{number}" if number > 1 else "") + node)
        name = clip(wanted, MAX_NAME_BYTES - len(suffix.encode())) + suffix
        if name not in taken:
            taken.add(name)
            ledger.wanted_name, ledger.name = wanted, name
            return
