// node main.js HOST:PORT fills two pools, and runs until its input closes.
import { once } from "node:events";
import { createClient, createClientPool } from "@redis/client";
import { createPool } from "generic-pool";
import { genericPool, nodeRedis } from "./pools.js";
import { report } from "./poolscope.js";

const server = process.argv[2];
const url = `redis://${server}`;
const limits = { maximum: 2, acquireTimeout: 1000 };
const cache = createClientPool({ url }, limits);
const jobs = createPool(
  { create: () => createClient({ url }).connect(), destroy: async (client) => client.destroy() },
  { max: 1 },
);

const stop = report({
  cache: nodeRedis(cache, { server, ...limits }),
  jobs: genericPool(jobs, { server }),
});

await cache.connect();
await cache.ping();
await jobs.use((client) => client.ping());
const finished = once(process.stdin.resume(), "end");
const holders = [
  ...[1, 2].map(() => cache.execute(() => finished)),
  ...[1, 2, 3].map(() => jobs.use(() => finished)),
];
await cache.ping().catch(() => "the pool is full, so this times out");

await Promise.all(holders);
await Promise.all([stop(), cache.close(), jobs.drain().then(() => jobs.clear())]);
