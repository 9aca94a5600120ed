// Runs each example against a real Redis and a real poolscope.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const folder = mkdtempSync(join(tmpdir(), "examples-"));
const cleanups = [];
let redis, poolscope;

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanups.push(() => server.close().closeAllConnections());
  return { server, address: `127.0.0.1:${server.address().port}` };
}

async function freeAddress() {
  const { server, address } = await listen();
  await once(server.close(), "close");
  return address;
}

function start([command, ...args], settings = {}) {
  const child = spawn(command, args, {
    env: { PATH: process.env.PATH, ...settings },
    stdio: ["pipe", "ignore", "pipe"],
  });
  cleanups.push(() => child.kill("SIGKILL"));
  return { child, log: text(child.stderr) };
}

async function eventually(check) {
  for (const deadline = Date.now() + 30_000; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

before(async () => {
  redis = await freeAddress();
  const port = redis.split(":")[1];
  start(["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder]);
  await eventually(() => once(connect(Number(port), "127.0.0.1").end(), "connect"));
  poolscope = await freeAddress();
  start([
    process.env.POOLSCOPE_BIN,
    "serve",
    "--listen",
    poolscope,
    "--data-dir",
    folder,
    "--redis",
    `redis://${redis}`,
  ]);
  await eventually(() => fetch(`http://${poolscope}/readyz`));
});

after(() => {
  cleanups.forEach((cleanup) => cleanup());
  rmSync(folder, { recursive: true, maxRetries: 5 });
});

const full = { max: 2, max_wait_seconds: 1, active: 2, idle: 0, borrowed: 3, timeouts: 1 };
const examples = {
  node: {
    command: [process.execPath, "node/main.js"],
    pools: {
      cache: { ...full, library: "node-redis", pending: 0, created: 2 },
      jobs: {
        library: "generic-pool",
        max: 1,
        max_wait_seconds: -1,
        active: 1,
        idle: 0,
        pending: 2,
        created: 1,
        borrowed: 2,
        timeouts: 0,
      },
    },
  },
  rust: {
    command: ["rust/target/debug/r2d2-reporter-example"],
    pools: { cache: { ...full, library: "r2d2", min_idle: 2, created: 2, destroyed: 0 } },
  },
};

for (const [app, { command, pools }] of Object.entries(examples)) {
  test(`${app} reports, beside a poolscope that hangs and one that fails`, async () => {
    const refused = [];
    const hung = await listen(() => {});
    const failing = await listen(async (request, response) => {
      refused.push({ url: request.url, token: request.headers.authorization, ...(await json(request)) });
      response.writeHead(500).end("nonsense");
    });
    const { child, log } = start([...command, redis], {
      POOLSCOPE_URL: `http://${hung.address}, http://${failing.address}/prefix/, http://${poolscope}`,
      POOLSCOPE_APP: app,
      POOLSCOPE_TOKEN: "secret",
      POOLSCOPE_LABELS: "team=pay",
      POOLSCOPE_INTERVAL: "0.1s",
    });
    const shown = async () =>
      (await (await fetch(`http://${poolscope}/api/v1/pools?app=${app}`)).json()).pools;
    await eventually(async () => {
      const rows = await shown();
      for (const [name, numbers] of Object.entries(pools)) {
        const row = rows.find((pool) => pool.name === name);
        assert.deepEqual(row, { ...row, ...numbers, server: redis });
      }
      assert.ok(rows.every((pool) => pool.hold_seconds > 0));
      assert.ok(refused.length > 2);
    });

    child.stdin.end();
    assert.deepEqual(await once(child, "exit"), [0, null]);
    await eventually(async () => assert.deepEqual(await shown(), []));
    const goodbye = refused.find((push) => push.goodbye);
    const expected = {
      url: "/prefix/api/v1/push",
      token: "Bearer secret",
      labels: { team: "pay" },
      pools: [],
    };
    assert.deepEqual(goodbye, { ...goodbye, ...expected });
    assert.ok(goodbye.sent > goodbye.started);
    assert.equal((await log).split("\n").filter((line) => line.includes(failing.address)).length, 1);
  });
}
