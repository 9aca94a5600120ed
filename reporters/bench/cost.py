"""The share of its throughput that an app loses to a reporter, in a tight GET loop.

The app finds Redis at REDIS_PORT on this host, and reports if POOLSCOPE_URL is set. For each number on its
standard input it makes that many GETs, and answers with `= SECONDS`.

A copy that reports and one that does not take turns of a few milliseconds, so that the machine's drift
hits both alike. Two runs of one program differ too, by their memory layout and compiled code, so the
interval is taken over many fresh pairs.
"""

import argparse
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from servers import Collector, collector, redis

TURN_SECONDS = 0.004
RESAMPLES = 2000


@dataclass
class App:
    process: "subprocess.Popen[str]"

    def time(self, gets: int) -> float:
        assert self.process.stdin and self.process.stdout
        print(gets, file=self.process.stdin, flush=True)
        said = []
        for line in self.process.stdout:
            if line.startswith("= "):
                return float(line[2:])
            said.append(line)
        raise SystemExit("the app has died:\n" + "".join(said))

    def warm_up(self, seconds: float) -> None:
        self.time(1)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.time(200)


@dataclass
class Trial:
    rate: float
    cost: float


@contextmanager
def app(command: list[str], variables: dict[str, str]) -> Iterator[App]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("POOLSCOPE_")}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=inherited | variables, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield App(process)
        finally:
            process.kill()


def pin(pid: int, cores: set[int]) -> None:
    for thread in os.listdir(f"/proc/{pid}/task"):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), cores)


def in_any_order() -> list[int]:
    return random.sample([0, 1], 2)


def trial(plain: App, reporting: App, seconds: float) -> Trial:
    gets = max(1, round(TURN_SECONDS / (plain.time(200) / 200)))
    turns = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        took = [0.0, 0.0]
        for side in in_any_order():
            took[side] = (plain, reporting)[side].time(gets)
        turns.append(took)
    without, with_reporter = (sum(side) for side in zip(*turns, strict=True))
    return Trial(rate=gets * len(turns) / without, cost=1 - without / with_reporter)


def measure_pair(options: argparse.Namespace, port: int, redis_pid: int, pushes: Collector) -> list[Trial]:
    """One trial with Redis on another core than the app, and one with both on the same."""
    plain = {"REDIS_PORT": str(port)}
    reporting = plain | {"POOLSCOPE_URL": pushes.url, "POOLSCOPE_INTERVAL": "1s"}
    if options.agent:
        reporting["JDK_JAVA_OPTIONS"] = f"-javaagent:{options.agent}"
    cores = os.sched_getaffinity(0)
    pushes.forget()
    pin(redis_pid, cores)
    with ExitStack() as running:
        sides = (plain, plain if options.control else reporting)
        started = {side: running.enter_context(app(options.command, sides[side])) for side in in_any_order()}
        apps = [started[0], started[1]]
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda each: each.warm_up(options.warm_up), apps))
        if not options.control:
            pushes.await_pool()
        for each in apps:
            pin(each.process.pid, {max(cores)})
        trials = []
        for redis_core in (min(cores), max(cores)):
            pin(redis_pid, {redis_core})
            trials.append(trial(apps[0], apps[1], options.seconds))
        return trials


def summary(trials: tuple[Trial, ...]) -> str:
    costs = [each.cost for each in trials]
    means = [statistics.fmean(random.choices(costs, k=len(costs))) for _ in range(RESAMPLES)]
    low, *_, high = statistics.quantiles(means, n=40)
    rate = statistics.median(each.rate for each in trials)
    return f"{statistics.fmean(costs):6.2%} ({low:6.2%} to {high:6.2%}) of {rate:6.0f} GET/s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label")
    parser.add_argument("command", nargs="+")
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--warm-up", type=float, default=1.2, help="seconds; past the first push")
    parser.add_argument("--seconds", type=float, default=1, help="for each pair, in each placement")
    parser.add_argument("--agent", help="a Java agent, for the copy that reports")
    parser.add_argument("--suspect", action="store_true", help="ask for the sites of every pool")
    parser.add_argument("--control", action="store_true", help="neither copy reports: shows the noise")
    options = parser.parse_args()
    with redis() as (port, pid), collector(options.suspect) as pushes:
        pairs = [measure_pair(options, port, pid, pushes) for _ in range(options.pairs)]
    apart, together = (summary(trials) for trials in zip(*pairs, strict=True))
    print(f"{options.label:18} two cores: {apart}; one core: {together}", flush=True)


if __name__ == "__main__":
    main()
