// How a tab and the server answer while a view changes fast. docs/performance.md has the figures.
import { setTimeout as sleep } from "node:timers/promises";

import type { Page } from "@playwright/test";

import { FAST_VIEW, feed } from "../tests/feed";
import { button, editor, expect, rowsOf, run, test } from "../tests/fixtures";
import type { Server } from "../tests/server";

const SECONDS = 10;

const CASES = [
  { changes: 105_000, keys: 20, sql: "SELECT * FROM v ORDER BY k", display: "Table" },
  { changes: 105_000, keys: 20, sql: "SELECT * FROM v ORDER BY k", display: "Line" },
  { changes: 105_000, keys: 200_000, sql: "SELECT * FROM v ORDER BY k", display: "Table" },
  { changes: 1_000_000, keys: 200_000, sql: "SELECT * FROM v ORDER BY k", display: "Table" },
];

/** Calls it again and again, and gives the median and the longest of its figures. */
async function spreadOf(measure: () => Promise<number>): Promise<string> {
  const figures = [];
  const end = performance.now() + SECONDS * 1000;
  while (performance.now() < end) {
    figures.push(await measure());
    await sleep(60);
  }
  figures.sort((left, right) => left - right);
  return [figures[figures.length >> 1], figures.at(-1)].map((ms) => ms?.toFixed(0)).join(" / ");
}

/** From pressing a key in the editor until the next frame has been painted. */
async function timeKey(page: Page): Promise<number> {
  const start = performance.now();
  await page.keyboard.press("Space");
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  return performance.now() - start;
}

async function timeRequest(server: Server): Promise<number> {
  const start = performance.now();
  await server.sql("SELECT 1");
  return performance.now() - start;
}

for (const { changes, keys, sql, display } of CASES) {
  test(`${changes} changes a second, ${keys} rows, ${display}`, async ({ page, startServer }) => {
    const server = await startServer();
    await server.sql(FAST_VIEW);
    await page.goto(server.url);
    await run(page, sql);
    await button(page, display).click();
    await editor(page).focus();
    const start = performance.now();
    const stop = feed(server, changes / 2, keys);
    await sleep(2000);
    const [key, request] = await Promise.all([
      spreadOf(() => timeKey(page)),
      spreadOf(() => timeRequest(server)),
    ]);
    const fedRows = (await stop()) - keys;
    const perSecond = Math.round((2000 * fedRows) / (performance.now() - start));

    await button(page, "Table").click();
    const [, first = ""] = (await server.sql(`${sql} LIMIT 1`)).split("\n");
    await expect.poll(async () => (await rowsOf(page))[0]).toBe(first.replace(",", "|"));
    console.log(
      `${display} of ${keys} rows, ${perSecond} changes/s: ` +
        `a key ${key} ms, SELECT 1 ${request} ms (median / longest)`,
    );
  });
}
