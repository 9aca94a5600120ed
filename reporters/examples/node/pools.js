// Readers of node-redis and generic-pool pools, for report() in poolscope.js.
import { TimeoutError } from "@redis/client";

/**
 * The pool keeps its options private, so pass them again.
 * @param {import("@redis/client").RedisClientPoolType<any, any, any, any, any>} pool from createClientPool
 * @param {{server: string, maximum?: number, acquireTimeout?: number}} options
 * @returns {import("./poolscope.js").Read}
 */
export function nodeRedis(pool, { server, maximum = 100, acquireTimeout = 3000 }) {
  const totals = newTotals();
  const seen = new WeakSet();
  // Every command borrows through execute() of the object behind the pool.
  const inner = /** @type {typeof pool} */ (Reflect.get(pool, "_self"));
  const execute = inner.execute;
  inner.execute = function (task) {
    const asked = performance.now();
    const mustWait = this.idleClients === 0;
    /** @type {number | undefined} */
    let lent;
    const timed = execute.call(this, async (client) => {
      lent = performance.now();
      totals.borrowed += 1;
      if (!seen.has(client)) totals.created += 1;
      seen.add(client);
      if (mustWait) totals.wait_seconds += (lent - asked) / 1000;
      try {
        return await task(client);
      } finally {
        totals.hold_seconds += (performance.now() - lent) / 1000;
      }
    });
    return /** @type {Promise<any>} */ (timed).catch((error) => {
      if (lent === undefined && error instanceof TimeoutError) totals.timeouts += 1;
      throw error;
    });
  };
  return weakly(
    inner,
    (live) =>
      live.isOpen && {
        library: "node-redis",
        server,
        max: maximum,
        max_wait_seconds: acquireTimeout / 1000 || -1,
        active: live.clientsInUse,
        idle: live.idleClients,
        pending: live.tasksQueueLength,
        ...totals,
      },
  );
}

/**
 * @param {import("generic-pool").Pool<any>} pool
 * @param {{server: string}} options
 * @returns {import("./poolscope.js").Read}
 */
export function genericPool(pool, { server }) {
  const totals = newTotals();
  const lentAt = new WeakMap();
  const acquire = pool.acquire;
  pool.acquire = async function (priority) {
    const asked = performance.now();
    const mustWait = this.available <= this.pending;
    try {
      const client = await acquire.call(this, priority);
      if (!lentAt.has(client)) totals.created += 1;
      lentAt.set(client, performance.now());
      totals.borrowed += 1;
      return client;
    } catch (error) {
      totals.timeouts += 1;
      throw error;
    } finally {
      if (mustWait) totals.wait_seconds += (performance.now() - asked) / 1000;
    }
  };
  for (const name of /** @type {const} */ (["release", "destroy"])) {
    const takeBack = pool[name];
    pool[name] = function (client) {
      if (this.isBorrowedResource(client) && lentAt.has(client)) {
        totals.hold_seconds += (performance.now() - lentAt.get(client)) / 1000;
      }
      return takeBack.call(this, client);
    };
  }
  return weakly(
    pool,
    (live) =>
      !Reflect.get(live, "_draining") && {
        library: "generic-pool",
        server,
        max: live.max,
        max_wait_seconds: Reflect.get(live, "_config").acquireTimeoutMillis / 1000 || -1,
        active: live.borrowed,
        idle: live.available,
        pending: live.pending,
        ...totals,
      },
  );
}

/** A connection counts as created when it is first lent, since neither pool tells of opening one. */
function newTotals() {
  return { created: 0, borrowed: 0, timeouts: 0, wait_seconds: 0, hold_seconds: 0 };
}

/**
 * @template {object} Pool
 * @param {Pool} pool
 * @param {(pool: Pool) => Record<string, unknown> | false} read
 */
function weakly(pool, read) {
  const reference = new WeakRef(pool);
  return () => {
    const live = reference.deref();
    return (live && read(live)) || undefined;
  };
}
