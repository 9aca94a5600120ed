"""What goes on the wire, and what the app sees of a poolscope that misbehaves."""

import gc
import os
import socket
import threading
import time
import tracemalloc

import pytest
import redis

import poolscope
from poolscope import _hooks, _ledger, _sender
from poolscope._reporter import reporter
from poolscope._settings import Endpoint

from .servers import Collector, until


def test_settings_reach_the_wire_and_a_goodbye_ends_it(collector, monkeypatch):
    settings = {
        "URL": f"{collector.url}/prefix/",
        "APP": "checkout",
        "TOKEN": "secret\n",
        "VERSION": "1.2",
        "LABELS": "team=pay, env=prod",
        "ADDRESS": "192.0.2.7",
        "INTERVAL": "0.1s",
    }
    for key, value in settings.items():
        monkeypatch.setenv(f"POOLSCOPE_{key}", value)
    begun = time.time()
    poolscope.start()
    poolscope.start(app="ignored")
    collector.fresh()
    poolscope.stop()

    assert set(collector.requests) == {("/prefix/api/v1/push", "Bearer secret")}
    goodbye = collector.pushes[-1]
    assert begun <= goodbye["started"] < goodbye.pop("sent") <= time.time()
    assert goodbye == {
        "app": "checkout",
        "process": f"{socket.gethostname()}:{os.getpid()}",
        "started": collector.pushes[0]["started"],
        "version": "1.2",
        "address": "192.0.2.7",
        "labels": {"team": "pay", "env": "prod"},
        "complete": True,
        "goodbye": True,
        "pools": [],
    }
    assert "poolscope" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(
    "misbehaviour",
    [
        {"status": 500},
        {"status": 307},
        {"answer": b"<html>\n</html>"},
        {"answer": b"[1]"},
        {"answer": b"[" * 100_000},
        {"answer": b" " * 5_000_000},
        {"raw": b""},
        {"raw": b"\x00\xffnonsense\r\nmore"},
        {"hung": True},
    ],
    ids=lambda misbehaviour: str(misbehaviour)[:30],
)
def test_nonsense_costs_one_line(misbehaviour, server, collector, caplog, monkeypatch):
    monkeypatch.setattr(_sender, "TIMEOUT_SECONDS", 0.1)
    vars(collector).update(misbehaviour)
    poolscope.start(url=collector.url, token="secret", interval=0.1)
    client = redis.Redis.from_url(server.url)
    until(lambda: client.ping() and len(collector.pushes) >= 4)
    poolscope.stop()
    (line,) = caplog.messages
    assert collector.url in line and "\n" not in line and "secret" not in line
    assert {path for path, _ in collector.requests} == {"/api/v1/push"}


def test_a_hung_or_dead_address_does_not_delay_another(collector, caplog, monkeypatch):
    monkeypatch.setattr(_sender, "TIMEOUT_SECONDS", 600)
    with Collector() as hung, socket.socket() as dead:
        hung.hung = True
        dead.bind(("127.0.0.1", 0))
        poolscope.start(url=[hung.url, f"127.0.0.1:{dead.getsockname()[1]}", collector.url], interval=0.1)
        until(lambda: len(collector.pushes) >= 5)
        poolscope.stop()
        assert len(hung.pushes) == 1
    assert collector.pushes[-1]["goodbye"]
    assert len(caplog.messages) == 1


def test_an_outage_is_logged_again_only_after_a_quiet_time(caplog, monkeypatch):
    sender = _sender.Sender(Endpoint.parse("poolscope.example"), "")
    for now in (0, 5, 500, 1000, 1601):
        monkeypatch.setattr(_sender, "monotonic", lambda now=now: now)
        sender.failed(OSError(f"at {now}"))
    assert [message.rpartition("at ")[2] for message in caplog.messages] == ["0')", "1601')"]


def test_nothing_piles_up_while_pushes_fail_and_pools_come_and_go(server, collector):
    collector.status = 503
    poolscope.start(url=collector.url, interval=0.1)

    def use(pools):
        for _ in range(pools):
            with redis.Redis.from_url(server.url) as client:
                client.ping()

    def our_blocks():
        collector.fresh()
        gc.collect()
        ours = tracemalloc.Filter(True, os.path.join(os.path.dirname(poolscope.__file__), "*"))
        return len(tracemalloc.take_snapshot().filter_traces([ours]).traces)

    tracemalloc.start()
    try:
        # Pools that other tests have left are reported too, at a fixed cost.
        use(pools=1)
        usual = min(our_blocks() for _ in range(3))
        use(pools=150)
        until(lambda: our_blocks() < usual + 75)
    finally:
        tracemalloc.stop()


def test_sites_are_rationed_until_poolscope_asks(server, collector, app, monkeypatch):
    poolscope.start(url=collector.url, interval=0.1)
    client = redis.Redis.from_url(server.url, client_name=app)
    client.ping()
    (account,) = reporter.registry.ledgers[id(client.connection_pool)].accounts
    clock = [time.monotonic()]
    for module in (_hooks, _ledger):
        monkeypatch.setattr(module, "monotonic", lambda: clock[0])

    def captured_of_1000_in_a_second():
        collector.fresh()
        clock[0] += 60
        captured = 0
        for _ in range(1000):
            clock[0] += 0.001
            client.ping()
            captured += account.site_since == clock[0]
        return captured

    burst_and_a_second = pytest.approx(220, abs=2)
    assert captured_of_1000_in_a_second() == burst_and_a_second
    collector.answer = b'{"capture_sites": ["%s", 7]}' % app.encode()
    assert captured_of_1000_in_a_second() == 1000
    collector.answer = b"{}"
    assert captured_of_1000_in_a_second() == burst_and_a_second

    # A borrow that is past the ration must not be given the line of an earlier one.
    clock[0] -= 1
    client.connection_pool.get_connection()
    assert [held["site"] for held in collector.fresh()[app]["held"]] == [None]


def test_a_pool_that_cannot_be_read_is_not_said_to_have_closed(collector, server, app):
    poolscope.start(url=collector.url, interval=0.1)
    client = redis.Redis.from_url(server.url, client_name=app)
    client.ping()
    assert app in collector.fresh()
    assert collector.pushes[-1]["complete"] is True

    del client.connection_pool.max_connections
    assert app not in collector.fresh()
    assert collector.pushes[-1]["complete"] is False
