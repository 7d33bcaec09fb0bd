import { setTimeout as sleep } from "node:timers/promises";

import type { Server } from "./server";

/** Each row of `s` is an instant of its own, and makes two changes of `v`. */
export const FAST_VIEW = `CREATE STREAM s (t BIGINT, k INTEGER) TIME BY t;
  CREATE MATERIALIZED VIEW v AS SELECT k, count(*) AS n FROM s GROUP BY k`;

/** Feeds `s` by the wall clock, until the result is called. That gives the number of rows. */
export function feed(server: Server, rowsPerSecond: number, keys: number): () => Promise<number> {
  const start = performance.now();
  const stopping = new AbortController();
  async function insertAll(): Promise<number> {
    let count = 0;
    while (!stopping.signal.aborted) {
      const first = count + 1;
      const due = keys + Math.round(((performance.now() - start) * rowsPerSecond) / 1000);
      count = Math.max(due, first);
      await server.sql(
        `INSERT INTO s SELECT t, t % ${keys} FROM generate_series(${first}, ${count}) t`,
      );
      await sleep(20);
    }
    return count;
  }
  const inserting = insertAll();
  return () => {
    stopping.abort();
    return inserting;
  };
}
