// Markup in data, results that are too much, tabs that close, and secrets.
import type { Page } from "@playwright/test";

import { FAST_VIEW, feed } from "./feed";
import { button, expect, expectRows, goTo, output, rowsOf, run, test } from "./fixtures";
import type { Server } from "./server";

const MARKUP = `<img src=x onerror=alert(1)>'`;
const NAME = `"${MARKUP}"`;
const TEXT = `'${MARKUP}''`;

/** The request that asks is a session too. */
async function expectSubscriptions(server: Server, count: number): Promise<void> {
  await expect.poll(() => server.metric("weir_server_sessions")).toBe(count + 1);
}

test("markup in names and data stays text", async ({ page, startServer }) => {
  const server = await startServer();
  await server.sql(
    `CREATE STREAM ${NAME} (t BIGINT, ${NAME} TEXT, n INTEGER) TIME BY t RETAIN 9;
     CREATE MATERIALIZED VIEW "__proto__" AS
       SELECT ${NAME}, sum(n) FROM ${NAME} [RANGE 9] WHERE ${NAME} = ${TEXT} GROUP BY 1`,
    `INSERT INTO ${NAME} VALUES (5, ${TEXT}, 3), (1, ${TEXT}, 4)`,
  );
  const response = await page.goto(server.url);
  expect(response?.headers()["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
  const images = page.locator("main img, dialog img");

  await button(page, MARKUP).click();
  await expectRows(page, [`1|5|${MARKUP}|3`]);
  await button(page, "Line").click();
  await expect(page.locator(".u-legend")).toContainText(MARKUP);
  await expect(images).toHaveCount(0);

  await goTo(page, "Health");
  await page.getByRole("button", { name: "1 late in" }).click();
  await expect(page.getByLabel("The record")).toContainText(MARKUP);
  await expect(images).toHaveCount(0);

  await page.getByRole("table", { name: "Inputs" }).getByRole("link", { name: MARKUP }).click();
  await expectRows(page, [`1|5|${MARKUP}|3`], "Sample rows");
  await page.getByLabel("Column").selectOption(MARKUP);
  await page.getByLabel("Test").selectOption("=");
  await page.getByLabel("Value").fill(MARKUP);
  await expect(images).toHaveCount(0);
  await button(page, "Open in the editor").click();
  await expectRows(page, [`1|5|${MARKUP}|3`]);

  // Nor could a mistake in the console make markup of a text.
  page.context().removeAllListeners("console");
  const attempt = page.evaluate(() => (document.body.innerHTML = "<b>"));
  await expect(attempt).rejects.toThrow("TrustedHTML");
});

/** The longest that one task keeps the page's thread, in milliseconds; 0 if none takes 50. */
async function longestStall(page: Page, milliseconds: number) {
  return page.evaluate(async (length) => {
    const stalls: number[] = [0];
    const observer = new PerformanceObserver((list) => {
      stalls.push(...list.getEntries().map((entry) => entry.duration));
    });
    observer.observe({ type: "longtask" });
    await new Promise((resolve) => setTimeout(resolve, length));
    return Math.max(...stalls);
  }, milliseconds);
}

test("the tab answers while a view changes 100,000 times a second", async ({
  page,
  startServer,
}) => {
  const server = await startServer();
  await server.sql(FAST_VIEW);
  await page.goto(server.url);
  await run(page, "SELECT * FROM v");
  await expect(output(page)).toContainText("No rows");

  const stopFeeding = feed(server, 60000, 20000);
  await expect(output(page)).toContainText("Thinned for display: the first 5,000 rows of 20,000");
  await expect(output(page)).toContainText(/changes \d{3}K\/s/);
  expect(await longestStall(page, 1500)).toBeLessThan(1000);
  await button(page, "Pause").click();
  await expect(output(page)).toContainText("changes since");
  await button(page, "Resume").click();
  expect(await output(page).getByRole("row").count()).toBeLessThan(50);

  await run(page, "SELECT * FROM s");
  await expect(output(page)).toContainText(/Thinned for display: 1 row in \d+ is shown/);
  await page.getByRole("region", { name: "Result" }).evaluate((grid) => grid.scrollTo(0, 900));
  await page.getByRole("button", { name: "Newest rows" }).click();
  const fedRows = await stopFeeding();
  await expect
    .poll(async () => (await rowsOf(page))[0])
    .toContain(`|${fedRows}|${fedRows % 20000}`);
});

test("a huge answer and a huge value are cut, and say so", async ({ page, startServer }) => {
  const server = await startServer();
  await page.goto(`${server.url}/#/query`);
  await run(page, "SELECT n FROM generate_series(1, 1000000) n ORDER BY n DESC");
  await expect(output(page)).toContainText("Thinned for display: the first 5,000 rows.");
  expect((await rowsOf(page))[0]).toBe("1000000");
  await run(page, "SELECT repeat('é', 1000000) AS long");
  await output(page).getByRole("button", { name: "éé" }).click();
  await expect(page.getByRole("dialog")).toContainText("the start of a value of 1.9 MB");
});

test("a closed tab ends its query, and many tabs leave a connection free", async ({
  context,
  startServer,
}) => {
  const server = await startServer();
  await server.sql("CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1)");
  const pages = [];
  for (let i = 0; i < 5; i++) {
    const page = await context.newPage();
    await page.goto(server.url);
    await button(page, "t").click();
    await expectRows(page, ["1"]);
    pages.push(page);
  }
  const [oldest, ...others] = pages as [Page, ...Page[]];
  await expect(output(oldest)).toContainText("On hold");
  await expectSubscriptions(server, 4);
  await Promise.all(others.map((page) => page.close()));
  await expectSubscriptions(server, 0);

  await button(oldest, "Start it again").click();
  await expectSubscriptions(server, 1);
  await button(oldest, "Stop").click();
  await expectSubscriptions(server, 0);
});

test("a password is asked for, and gives its role", async ({ page, startServer }) => {
  const server = await startServer([], { WEIR_PASSWORD: "sésame", WEIR_READ_TOKEN: "peek" });
  await server.sql("CREATE TABLE t (x INTEGER)");
  await page.goto(server.url);
  async function signIn(secret: string): Promise<void> {
    await page.getByLabel("Password or token").fill(secret);
    await page.keyboard.press("Enter");
  }
  await signIn("wrong");
  await expect(page.getByRole("alert")).toContainText("not the server's password");
  await signIn("sésame");
  await run(page, "INSERT INTO t VALUES (1); TABLE t");
  await expectRows(page, ["1"]);
  await page.reload();
  await button(page, "Sign out").click();

  await signIn("peek");
  await expect(page.getByText("Read only")).toBeVisible();
  await run(page, "DELETE FROM t");
  await expect(page.getByRole("alert")).toContainText("read-only");
});
