"""Counts what the libraries do not: borrows, waits, refusals, hold times and sockets.

Totals of the hot path are kept by connection. Only its borrower writes them, so they are exact with
no lock, which matters because a garbage collection can return a connection in the middle of any line.
"""

import threading
import weakref
from contextlib import suppress
from time import monotonic
from typing import Any

from . import _sites

# Seconds between two captures of a borrowing site in one pool, and how many may come at once.
SITE_GAP = 1 / 20
SUSPECT_SITE_GAP = 1 / 2000
SITE_BURST = 200


class Totals:
    __slots__ = ("borrowed", "hold_seconds", "socket_events")

    def __init__(self) -> None:
        self.borrowed = 0
        self.hold_seconds = 0.0
        # Opens plus closes, so odd while open: one number cannot be read half updated.
        self.socket_events = 0


class Account(Totals):
    """The totals and the current borrow of one connection object."""

    __slots__ = ("connection", "ledger", "pinned_since", "port", "since", "site", "site_since")

    def __init__(self, connection: object) -> None:
        super().__init__()
        self.connection = weakref.ref(connection)
        self.ledger: Ledger | None = None
        self.since: float | None = None
        self.pinned_since: float | None = None
        self.site: _sites.Site | None = None
        self.site_since: float | None = None  # The borrow that the site is of.
        self.port: int | None = None

    def opened(self, socket: Any) -> None:
        self.socket_events += 1 + self.socket_events % 2
        self.port = None
        with suppress(Exception):
            address = socket.getsockname()
            self.port = address[1] if isinstance(address, tuple) else None

    def closed(self) -> None:
        self.socket_events += self.socket_events % 2
        self.port = None


def unwrapped(connection: Any) -> Any:
    """The connection behind the proxy that client-side caching puts around it."""
    return getattr(connection, "_conn", connection)


def socket_of(connection: Any) -> Any:
    """The socket of a sync or asyncio connection, or None while it is disconnected."""
    connection = unwrapped(connection)
    writer = getattr(connection, "_writer", None)
    return getattr(connection, "_sock", None) if writer is None else writer.get_extra_info("socket")


# By id(connection). A sync connection also has its account as an attribute, which is quicker to reach.
# An asyncio one has just as many attributes as CPython stores inline, and one more would slow them all.
accounts: dict[int, Account] = {}


def account_of(connection: Any) -> Account:
    """The account of a connection, opened if it has none or only one from before a fork or stop."""
    inner = unwrapped(connection)
    account = accounts.get(id(inner))
    if account is None or (account.ledger is not None and account.ledger.retired):
        account = Account(inner)
    for known_as in (inner, connection):
        if id(known_as) not in accounts:
            weakref.finalize(known_as, accounts.pop, id(known_as), None).atexit = False
        accounts[id(known_as)] = account
        if hasattr(inner, "_sock"):
            known_as._poolscope = account
    return account


def take_back(connection: Any) -> bool:
    """End a connection's borrow. False if it was not on loan, as after a handshake that failed."""
    account = accounts.get(id(connection))
    if account is None or (since := account.since) is None:
        return False
    account.since = None
    if since is not account.pinned_since:
        account.hold_seconds += monotonic() - since
    return True


class Ledger:
    """The accounts of one pool. It refers to the pool and to its connections only weakly."""

    def __init__(self, pool: "weakref.ref[Any]", library: str) -> None:
        self.pool = pool
        self.library = library
        self.accounts: set[Account] = set()
        self.gone = Totals()
        self.timeouts = 0
        self.waiting = 0
        self.waited = 0
        self.wait_seconds = 0.0
        self.wanted_name = ""
        self.name = ""
        self.retired = False
        self.closed = False
        self.reopened = False
        self.site_gap = SITE_GAP
        self.next_site = 0.0
        self.lock = threading.RLock()

    def adopt(self, connection: Any) -> Account:
        account = account_of(connection)
        if account.socket_events == 0 and (socket := socket_of(connection)) is not None:
            account.opened(socket)
        account.ledger = self
        self.accounts.add(account)
        return account

    def lend(self, connection: Any) -> None:
        try:
            account = accounts.get(id(connection))
            if account is None or account.ledger is not self:
                account = self.adopt(connection)
            if account.since is not None:  # A subclass's hook, after that of its base class.
                return
            now = monotonic()
            account.borrowed += 1
            if now >= self.next_site:
                gap = self.site_gap
                self.next_site = max(self.next_site, now - SITE_BURST * gap) + gap
                account.site, account.site_since = _sites.capture(), now
            account.since = now
            if self.closed:
                self.reopened = True
        except Exception:  # An odd connection class goes uncounted; the app must not notice.
            pass

    def note_unlent(self, connection: Any) -> None:
        """Count the sockets of a connection that came back without having been lent."""
        account = accounts.get(id(connection))
        if account is not None and account.ledger is None:
            self.adopt(connection)

    def note_timeout(self) -> None:
        with self.lock:
            self.timeouts += 1

    def close(self) -> None:
        self.closed = True
        self.next_site = 0.0  # Sends the next borrow through lend.

    def retire(self) -> None:
        self.retired = True
        self.next_site = 0.0

    def totals(self) -> dict[str, float]:
        """Sum the accounts, and forget those whose connections are gone. One caller at a time."""
        live = []
        for account in self.accounts.copy():
            if account.connection() is not None:
                live.append(account)
                continue
            self.accounts.discard(account)
            account.closed()
            self.gone.borrowed += account.borrowed
            self.gone.hold_seconds += account.hold_seconds
            self.gone.socket_events += account.socket_events
        parts = [self.gone, *live]
        events = [part.socket_events for part in parts]
        # Sums in another order may differ in the last digit, and a total that falls reads as a reset.
        hold_microseconds = sum(int(part.hold_seconds * 1e6) for part in parts)
        return {
            "created": sum((count + 1) // 2 for count in events),
            "destroyed": sum(count // 2 for count in events),
            "borrowed": sum(part.borrowed for part in parts),
            "hold_seconds": hold_microseconds / 1e6,
            "timeouts": self.timeouts,
            "waited": self.waited,
            "wait_seconds": self.wait_seconds,
        }


class Wait:
    """One caller's wait for an empty pool."""

    def __init__(self, ledger: Ledger | None) -> None:
        self._ledger, self._since = ledger, monotonic()
        if ledger:
            with ledger.lock:
                ledger.waiting += 1

    def end(self) -> None:
        if ledger := self._ledger:
            with ledger.lock:
                ledger.waiting -= 1
                ledger.waited += 1
                ledger.wait_seconds += monotonic() - self._since
