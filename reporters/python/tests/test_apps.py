"""Whole apps, each in processes of its own."""

import socket
import urllib.request

import celery
import pytest

from .conftest import APPS, site_of
from .servers import free_port, until


def caches(scope, app):
    """The borrows of the pool "cache", by process."""
    return {row["process"]: row["borrowed"] for row in scope.get("pools", app) if row["name"] == "cache"}


def goodbyes(collector):
    return {push["process"] for push in collector.pushes if push.get("goodbye")}


def test_a_missing_release_is_a_leak_that_names_the_line(launch, scope, app):
    launch("cart.py", url=scope.url, POOLSCOPE_INTERVAL="1s")
    (finding,) = until(lambda: [row for row in scope.get("findings", app) if row["kind"] == "leak"], 150)
    assert site_of(APPS / "cart.py", "load", "the leak") in str(finding)


@pytest.mark.parametrize("options", [["--preload"], [], ["--worker-class=gevent"]], ids=str)
def test_each_gunicorn_worker_reports_for_itself(options, launch, scope, collector, app):
    port = free_port()
    arguments = ["-m", "gunicorn", "--workers=2", "--no-control-socket", f"--bind=127.0.0.1:{port}", *options]
    master = launch(*arguments, "web", url=f"{scope.url},{collector.url}", POOLSCOPE_PROCESS="pod")
    preloaded = "--preload" in options
    expected = {"pod": 100} if preloaded else {}

    def both_workers_have_served():
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}", timeout=60) as response:
                worker = f"pod:{int(response.read())}"
        except OSError:
            return False
        expected[worker] = expected.get(worker, 0 if preloaded else 100) + 1
        return len(expected.keys() - {"pod"}) == 2

    until(both_workers_have_served, 60)
    until(lambda: caches(scope, app) == expected)
    master.terminate()
    assert master.wait(60) == 0
    assert goodbyes(collector) == set(expected)


def test_each_celery_worker_reports_for_itself(launch, server, scope, collector, app):
    arguments = ["--app=tasks", "worker", "--concurrency=2", "--without-mingle", "--without-gossip"]
    main = launch("-m", "celery", *arguments, url=f"{scope.url},{collector.url}")
    expected = {}
    with celery.Celery(broker=server.url, backend=server.url) as caller:
        for result in [caller.send_task("tasks.work") for _ in range(6)]:
            worker = f"{socket.gethostname()}:{result.get(timeout=90)}"
            expected[worker] = expected.get(worker, 0) + 1
    until(lambda: caches(scope, app) == expected)

    def all_that_the_consumer_keeps_is_pinned():
        rows = [row for row in scope.get("pools", app) if row["process"].endswith(f":{main.pid}")]
        return sum(row["active"] for row in rows) == sum(row["pinned"] for row in rows) >= 2

    until(all_that_the_consumer_keeps_is_pinned)
    main.terminate()
    assert main.wait(60) == 0
    assert goodbyes(collector) == {*expected, f"{socket.gethostname()}:{main.pid}"}


@pytest.mark.parametrize("way", ["multiprocessing", "c"])
def test_a_forked_child_has_its_own_identity(way, launch, scope, collector, app):
    parent = launch("forks.py", way, url=f"{scope.url},{collector.url}", POOLSCOPE_INTERVAL="1")
    until(lambda: sorted(caches(scope, app).values()) == [1, 3])
    until(lambda: len({push["started"] for push in collector.pushes}) == 2)
    parent.communicate(timeout=60)
    assert len(goodbyes(collector)) == 2


def test_greenlets_that_wait_are_pending(launch, scope, app):
    launch("greenlets.py", url=scope.url)
    until(lambda: [(row["active"], row["pending"]) for row in scope.get("pools", app)] == [(1, 2)])
