"""Reads the private state of each kind of pool, without taking its locks."""

import heapq
from collections import deque
from collections.abc import Collection
from time import monotonic
from typing import Any

from . import _sites
from ._ledger import Ledger, accounts, socket_of, take_back, unwrapped
from ._settings import clip, host_and_port

MAX_HELD = 32
_NO_LIMIT = 2**31  # What max_connections=None is stored as.


class NodePool(deque[Any]):
    """Stands in for the free list of an asyncio cluster node, and so for the node as a pool.

    A node cannot be referred to weakly, and most versions return a connection by appending it here.
    """

    def __init__(self, node: Any) -> None:
        super().__init__(node._free, node._free.maxlen)
        self._connections = node._connections
        self.max_connections = node.max_connections
        self.connection_kwargs = node.connection_kwargs

    def append(self, connection: Any) -> None:
        take_back(connection)
        super().append(connection)


def lent_and_free(pool: Any) -> tuple[list[Any], list[Any]]:
    if hasattr(pool, "_in_use_connections"):
        return list(pool._in_use_connections), list(pool._available_connections)
    entries = list(pool if isinstance(pool, NodePool) else pool.pool.queue)
    free = {id(connection): connection for connection in entries if connection is not None}
    lent = [connection for connection in list(pool._connections) if id(connection) not in free]
    return lent, list(free.values())


def is_cluster_node(pool: Any) -> bool:
    options = pool.connection_kwargs
    on_connect = options.get("redis_connect_func") or options.get("valkey_connect_func")
    return isinstance(pool, NodePool) or hasattr(getattr(on_connect, "__self__", None), "nodes_manager")


def server(pool: Any) -> str | None:
    options = pool.connection_kwargs
    if hasattr(pool, "sentinel_manager"):
        # Replicas are used in turn, so a pool of them has no one server.
        return host_and_port(*pool.master_address) if pool.is_master and pool.master_address else None
    if "path" in options:
        return str(options["path"])
    return host_and_port(options.get("host", "localhost"), options.get("port", 6379))


def default_name(pool: Any) -> str:
    options = pool.connection_kwargs
    if options.get("client_name"):
        return str(options["client_name"])
    if is_cluster_node(pool):
        return "cluster"
    if hasattr(pool, "sentinel_manager"):
        return f"{pool.service_name}{'' if pool.is_master else '-replicas'}/{options.get('db') or 0}"
    return f"{server(pool)}/{options.get('db') or 0}"


def read(pool: Any, ledger: Ledger, kept: Collection[int]) -> dict[str, Any]:
    """A pool as it is pushed, but for its name. `kept` has the ids of connections kept on purpose."""
    lent, free = lent_and_free(pool)
    limit = pool.max_connections
    active = len(lent)
    if hasattr(pool, "pool"):  # The queue has an entry for each slot that is not taken.
        active = limit - len(pool.pool.queue)
    idle = sum(socket_of(connection) is not None for connection in free)
    client_name = pool.connection_kwargs.get("client_name")
    address = server(pool)
    return {
        "library": ledger.library,
        "server": address and clip(address),
        "client_name": clip(str(client_name)) if client_name else None,
        "max": limit if limit < _NO_LIMIT else -1,
        "max_idle": -1,
        "max_wait_seconds": _max_wait(pool),
        "active": active,
        "idle": max(0, min(idle, limit - active)),  # The two are read a moment apart.
        "pending": _waiters(pool, ledger),
        **_holds(lent, active, kept),
        **ledger.totals(),
    }


def _max_wait(pool: Any) -> float:
    timeout = getattr(pool, "timeout", 0)
    return -1 if timeout is None or timeout == float("inf") else float(timeout)


def _waiters(pool: Any, ledger: Ledger) -> int:
    if not hasattr(pool, "timeout"):
        return 0
    if hasattr(pool, "_condition"):
        return len(pool._condition._waiters)
    if hasattr(pool.pool, "not_empty"):
        return len(pool.pool.not_empty._waiters)
    return ledger.waiting  # gevent's queue does not show its waiters.


def _holds(lent: list[Any], active: int, kept: Collection[int]) -> dict[str, Any]:
    pinned = 0
    holds = []
    for connection in lent:
        account = accounts.get(id(unwrapped(connection)))
        since = account.since if account else None
        if id(connection) in kept:
            pinned += 1
            if account is not None:
                account.pinned_since = since
        elif account is not None and since is not None:
            holds.append((since, account.port, account.site if account.site_since is since else None))
    pinned = min(pinned, active)
    now = monotonic()
    held = [
        {"seconds": now - since, "port": port, "site": site and _sites.describe(site)}
        for since, port, site in heapq.nsmallest(min(MAX_HELD, active - pinned), holds, lambda hold: hold[0])
    ]
    return {"pinned": pinned, "held": held, "oldest_borrow_seconds": held[0]["seconds"] if held else 0}
