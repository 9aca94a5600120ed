"""The app that ../bench/cost.py measures. Its argument is the kind of pool."""

import asyncio
import os
import sys
from time import perf_counter

import redis
import redis.asyncio

import poolscope


def loop(client: redis.Redis) -> None:
    for line in sys.stdin:
        begun = perf_counter()
        for _ in range(int(line)):
            client.get("cart")
        print("=", perf_counter() - begun, flush=True)


async def loop_async(client: redis.asyncio.Redis) -> None:
    for line in sys.stdin:
        begun = perf_counter()
        for _ in range(int(line)):
            await client.get("cart")
        print("=", perf_counter() - begun, flush=True)


def main(kind: str) -> None:
    if "POOLSCOPE_URL" in os.environ:
        poolscope.start()
    url = f"redis://127.0.0.1:{os.environ['REDIS_PORT']}"
    if kind == "asyncio":
        asyncio.run(loop_async(redis.asyncio.Redis.from_url(url)))
    else:
        pool = redis.BlockingConnectionPool if kind == "blocking" else redis.ConnectionPool
        loop(redis.Redis(connection_pool=pool.from_url(url)))


if __name__ == "__main__":
    main(sys.argv[1])
