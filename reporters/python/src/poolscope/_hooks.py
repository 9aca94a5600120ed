"""Wraps the borrow, return, connect and disconnect methods of redis-py and valkey-py."""

import asyncio
import functools
import gc
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic
from types import FunctionType
from typing import Any

from ._ledger import Ledger, Wait, account_of, accounts, socket_of, take_back
from ._pools import NodePool
from ._registry import Registry

LIBRARIES = {"redis": "redis-py", "valkey": "valkey-py"}
Method = Callable[..., Any]


class Hooks:
    """The hooks of one library. Each passes on the arguments, result and exception untouched."""

    def __init__(self, package: str, registry: Registry, on_connect: Callable[[], None]) -> None:
        self._registry = registry
        self._library = LIBRARIES[package]
        self._on_connect = on_connect
        self._pool_classes: list[type] = []
        self._keeper_classes: list[type] = []
        self._pipeline_classes: list[type] = []
        for flavour in (package, f"{package}.asyncio"):
            connection = importlib.import_module(f"{flavour}.connection")
            client = importlib.import_module(f"{flavour}.client")
            for pool in (connection.ConnectionPool, connection.BlockingConnectionPool):
                blocking = pool is connection.BlockingConnectionPool
                self._wrap(pool, "make_connection", self._make_connection)
                self._wrap(pool, "get_connection", functools.partial(self._borrow, blocking=blocking))
                self._wrap(pool, "release", self._release)
                self._wrap(pool, "disconnect", self._close_pool)
            for kind in (connection.Connection, connection.UnixDomainSocketConnection):
                self._wrap(kind, "_connect", self._connect)
            self._wrap(connection.AbstractConnection, "disconnect", self._disconnect)
            for keeper in (client.PubSub, client.Monitor, getattr(client, package.capitalize())):
                self._wrap(keeper, "__init__", self._new_keeper)
                self._keeper_classes.append(keeper)
            self._pool_classes.append(connection.ConnectionPool)
            self._pipeline_classes.append(client.Pipeline)
        node = importlib.import_module(f"{package}.asyncio.cluster").ClusterNode
        self._wrap(node, "acquire_connection", self._borrow_from_node)
        self._wrap(node, "disconnect", self._close_pool)

    def find_existing(self) -> None:
        """Take in the pools and subscriptions that were made before the hooks."""
        pools, keepers = tuple(self._pool_classes), tuple(self._keeper_classes)
        for found in gc.get_referrers(*(kind for base in pools + keepers for kind in _family(base))):
            kind = type(found)  # isinstance would wake lazy proxies.
            if issubclass(kind, pools):
                if _has_connections(found):
                    self._registry.watch(found, self._library)
            elif issubclass(kind, keepers) and not issubclass(kind, tuple(self._pipeline_classes)):
                self._registry.keepers.put(found, None)

    def _wrap(self, kind: type, name: str, hook: Callable[[Method], Method]) -> None:
        if name in vars(kind):
            original = vars(kind)[name]
            wrapper = functools.wraps(original)(hook(original))
            setattr(kind, name, wrapper)

    def _ledger(self, pool: Any) -> Ledger | None:
        return self._registry.ledgers.get(id(pool)) or self._registry.watch(pool, self._library)

    def _make_connection(self, original: Method) -> Method:
        """Meets a pool before it has lent anything, which spares each borrow a lookup."""

        def make_connection(pool: Any, *args: Any, **kwargs: Any) -> Any:
            self._ledger(pool)
            return original(pool, *args, **kwargs)

        return make_connection

    def _borrow(self, original: Method, blocking: bool) -> Method:
        """The usual case of Ledger.lend is written out here, since each call shows in the app's speed."""
        ledger_of, bare = self._ledger, _without_argument_warning(original)

        def borrow(pool: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                wait = Wait(ledger_of(pool)) if blocking and not pool.pool.queue else None
            except AttributeError:  # A queue class of the app's own.
                wait = None
            try:
                connection = original(pool, *args, **kwargs) if args or kwargs else bare(pool)
            except BaseException as error:
                _note_failure(ledger_of(pool), error, wait)
                raise
            if wait:
                wait.end()
            try:
                account = connection._poolscope
                now = monotonic()
                if now < account.ledger.next_site and account.since is None:
                    account.borrowed += 1
                    account.since = now
                    return connection
            except AttributeError:  # No account yet, or one with no ledger.
                pass
            if ledger := ledger_of(pool):
                ledger.lend(connection)
            return connection

        async def borrow_async(pool: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                must_wait = blocking and not (pool._available_connections or pool.can_get_connection())
            except AttributeError:
                must_wait = False
            wait = Wait(ledger_of(pool)) if must_wait else None
            try:
                connection = await (original(pool, *args, **kwargs) if args or kwargs else bare(pool))
            except BaseException as error:
                _note_failure(ledger_of(pool), error, wait)
                raise
            if wait:
                wait.end()
            try:
                account = accounts[id(connection)]
                now = monotonic()
                if now < account.ledger.next_site and account.since is None:  # type: ignore[union-attr]
                    account.borrowed += 1
                    account.since = now
                    return connection
            except (KeyError, AttributeError):  # No account yet, or one with no ledger.
                pass
            if ledger := ledger_of(pool):
                ledger.lend(connection)
            return connection

        return borrow_async if _is_async(original) else borrow

    def _borrow_from_node(self, original: Method) -> Method:
        registry, library = self._registry, self._library

        def borrow(node: Any, *args: Any, **kwargs: Any) -> Any:
            ledger = registry.ledgers.get(id(node._free))
            if ledger is None and registry.enabled:
                # Only here, on the node's own event loop, can its free list be swapped safely.
                node._free = NodePool(node)
                ledger = registry.watch(node._free, library)
            if ledger is None:
                return original(node, *args, **kwargs)
            try:
                connection = original(node, *args, **kwargs)
            except BaseException as error:
                _note_failure(ledger, error, None)
                raise
            ledger.lend(connection)
            return connection

        return borrow

    def _release(self, original: Method) -> Method:
        """Likewise for take_back."""
        find, is_async = self._registry.ledgers.get, _is_async(original)

        def release(pool: Any, connection: Any) -> Any:
            try:
                account = accounts[id(connection)] if is_async else connection._poolscope
                since = account.since
            except (KeyError, AttributeError):
                since = None
            if since is not None and since is not account.pinned_since:
                account.since = None
                account.hold_seconds += monotonic() - since
            elif not take_back(connection) and (ledger := find(id(pool))):
                ledger.note_unlent(connection)
            return original(pool, connection)

        return _like(original, release)

    def _close_pool(self, original: Method) -> Method:
        find = self._registry.ledgers.get

        def disconnect(pool: Any, *args: Any, **kwargs: Any) -> Any:
            whole = args[0] if args else kwargs.get("inuse_connections", True)
            if whole and (ledger := find(id(getattr(pool, "_free", pool)))):
                ledger.close()
            return original(pool, *args, **kwargs)

        return _like(original, disconnect)

    def _connect(self, original: Method) -> Method:
        def opened(connection: Any, socket: Any) -> None:
            with suppress(Exception):
                self._on_connect()
                account_of(connection).opened(socket or socket_of(connection))

        def connect(connection: Any, *args: Any, **kwargs: Any) -> Any:
            socket = original(connection, *args, **kwargs)
            opened(connection, socket)
            return socket

        async def connect_async(connection: Any, *args: Any, **kwargs: Any) -> Any:
            result = await original(connection, *args, **kwargs)
            opened(connection, None)
            return result

        return connect_async if _is_async(original) else connect

    def _disconnect(self, original: Method) -> Method:
        def disconnect(connection: Any, *args: Any, **kwargs: Any) -> Any:
            if account := accounts.get(id(connection)):
                account.closed()
            return original(connection, *args, **kwargs)

        return _like(original, disconnect)

    def _new_keeper(self, original: Method) -> Method:
        def init(keeper: Any, *args: Any, **kwargs: Any) -> None:
            original(keeper, *args, **kwargs)
            self._registry.keepers.put(keeper, None)

        return init


def installed_packages() -> list[str]:
    return [package for package in LIBRARIES if importlib.util.find_spec(package)]


def _note_failure(ledger: Ledger | None, error: BaseException, wait: Wait | None) -> None:
    if ledger is None:
        return
    # Before MaxConnectionsError, and in blocking pools still, only the text tells a refusal apart.
    refused = type(error).__name__ == "MaxConnectionsError" or error.args in (
        ("Too many connections",),
        ("No connection available.",),
    )
    gave_up = wait is not None and isinstance(error, asyncio.CancelledError)
    if refused or gave_up:
        ledger.note_timeout()
    if wait:
        wait.end()
    if ledger.closed:
        ledger.reopened = True


def _without_argument_warning(method: Method) -> Method:
    """get_connection, for a call with no arguments.

    redis-py 5.3 and later wrap it to warn of any argument. The hook knows that there is none, so it takes
    that wrapper's place and adds no call of its own.
    """
    # Not isinstance: a tracer's proxy would pass for the function, and be skipped.
    is_warning = type(method) is FunctionType and method.__globals__.get("__name__") == "redis.utils"
    return getattr(method, "__wrapped__", method) if is_warning else method


def _is_async(method: Method) -> bool:
    return inspect.iscoroutinefunction(method) or inspect.iscoroutinefunction(inspect.unwrap(method))


def _like(original: Method, hook: Method) -> Method:
    """Mark a hook that returns the original's coroutine as a coroutine function: mocks and tracers look."""
    if _is_async(original):
        if sys.version_info >= (3, 12):
            inspect.markcoroutinefunction(hook)
        else:
            vars(hook)["_is_coroutine"] = vars(asyncio.coroutines)["_is_coroutine"]
    return hook


def _has_connections(pool: Any) -> bool:
    lists = ("_connections", "_in_use_connections", "_available_connections")
    return any(getattr(pool, name, None) for name in lists)


def _family(base: type[object]) -> Iterator[type]:
    yield base
    for child in type.__subclasses__(base):
        yield from _family(child)
