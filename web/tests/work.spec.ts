// A user's work, from the first visit on.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import {
  button,
  countPixels,
  editor,
  expect,
  expectRows,
  goTo,
  output,
  rowsOf,
  run,
  test,
} from "./fixtures";
import { ROOT } from "./server";

const TEMPS = `CREATE TABLE temps (sensor TEXT PRIMARY KEY, temp INTEGER);
  INSERT INTO temps VALUES ('attic', 31), ('cellar', 12)`;

async function drop(page: Page, name: string, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.getByRole("heading", { level: 1 }).dispatchEvent("drop", { dataTransfer });
}

test("a file is uploaded, queried and charted", async ({ page, startServer }) => {
  const server = await startServer();
  const path = join(ROOT, "examples/readings.csv");
  const rowCount = readFileSync(path, "utf8").trim().split("\n").length - 1;
  await page.goto(server.url);
  const chooser = page.waitForEvent("filechooser");
  await button(page, "Choose a file").click();
  await (await chooser).setFiles(path);
  await expect(page.getByText(`is now the stream readings, with ${rowCount} rows`)).toBeVisible();
  await expect(output(page)).toContainText(`${rowCount} rows so far`);

  await run(page, "SELECT ISTREAM(avg(value)) FROM readings [RANGE 1 HOUR]");
  await expect(output(page).getByRole("columnheader", { name: "avg" })).toBeVisible();
  await page.getByRole("region", { name: "Result" }).press("End");
  await expect.poll(async () => (await rowsOf(page)).at(-1)).toBe("1|2025-03-14 06:00:00|18.3");
  await button(page, "Line").click();
  const chart = page.getByRole("img", { name: /A line chart of avg/ });
  await expect.poll(() => countPixels(chart, 0)).toBeGreaterThan(500);

  await drop(page, "Days 2024.csv", "day,n\n01/02/2024,1\n03/02/2024,2\n04/02/2024\n");
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("alert")).toContainText("date_order=dmy");
  await dialog.getByLabel("Options").fill("date_order=dmy");
  await button(dialog, "Load").click();
  await expectRows(page, [
    "2|2024-02-03 00:00:00|2024-02-03|2",
    "1|2024-02-01 00:00:00|2024-02-01|1",
  ]);
  await expect(page.getByText("Days 2024.csv:4: the record has 1 field")).toBeVisible();
});

test("a row changes in place, a tail pauses, and a query becomes a view", async ({
  page,
  startServer,
}) => {
  const server = await startServer();
  await server.sql(TEMPS, "CREATE STREAM s (t BIGINT, big BIGINT) TIME BY t");
  await page.goto(server.url);
  await run(page, "SELECT * FROM temps WHERE temp > 10");
  await expectRows(page, ["attic|31", "cellar|12"]);
  const cellar = await output(page).getByRole("row", { name: "cellar" }).elementHandle();
  await server.sql("UPDATE temps SET temp = temp * 2; DELETE FROM temps WHERE sensor = 'attic'");
  await expectRows(page, ["cellar|24"]);
  expect(await cellar?.evaluate((row) => row.isConnected && row.textContent)).toBe("cellar24");

  await button(page, "Bar").click();
  await expect
    .poll(() => countPixels(page.getByRole("img", { name: /bar chart/ }), 0))
    .toBeGreaterThan(5000);
  await button(page, "Table").click();

  await button(page, "Save as a view").click();
  await page.getByLabel("Name", { exact: true }).fill("Warm rooms");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("Warm rooms is running");
  await page.keyboard.press("Escape");
  expect(await server.sql('TABLE "Warm rooms"')).toBe("sensor,temp\ncellar,24\n");

  await run(page, 'TABLE "Warm rooms"');
  await expectRows(page, ["cellar|24"]);
  await run(page, 'DROP MATERIALIZED VIEW "Warm rooms"');
  await expect(output(page).getByRole("listitem")).toHaveText("DROP MATERIALIZED VIEW");

  await run(page, "SELECT big FROM s");
  await expect(output(page)).toContainText("No rows yet");
  await server.sql("INSERT INTO s VALUES (7, 9007199254740993)");
  await expectRows(page, ["1|7|9007199254740993"]);
  await button(page, "Pause").click();
  await server.sql("INSERT INTO s VALUES (8, NULL)");
  await expect(output(page)).toContainText("1 new row since");
  await expectRows(page, ["1|7|9007199254740993"]);
  await button(page, "Resume").click();
  await expectRows(page, ["2|8|NULL", "1|7|9007199254740993"]);
});

test("the editor completes names and marks errors", async ({ page, startServer }) => {
  const server = await startServer();
  await server.sql(TEMPS, 'CREATE TABLE "Odd One" ("Its column" TEXT)');
  await page.goto(server.url);
  for (const [typed, key, completed] of [
    ["SELECT * FROM od", "Tab", 'SELECT * FROM "Odd One"'],
    ["FROM temps [NOW] t |> WHERE t.se", "Enter", "FROM temps [NOW] t |> WHERE t.sensor"],
  ] as const) {
    await editor(page).clear();
    await editor(page).pressSequentially(typed);
    await expect(page.getByRole("option", { selected: true })).toContainText(/Odd One|sensor/);
    await page.waitForTimeout(200); // CodeMirror takes no key for a list that has only just opened
    await page.keyboard.press(key);
    await expect(editor(page)).toHaveText(completed);
  }

  await editor(page).clear();
  for (const word of [
    "SELECT max(temp) te",
    "FROM temps te",
    "WHERE extract(day FROM te",
    "AND te.temp IS NOT null",
  ]) {
    await editor(page).pressSequentially(word);
    await expect(page.getByRole("option", { selected: true })).toBeVisible();
    await page.waitForTimeout(200);
    await page.keyboard.press("Enter");
  }
  await expect(page.locator(".cm-line")).toHaveCount(5);

  const mark = page.locator(".cm-lintRange-error");
  await editor(page).fill("CREATE VIEW v AS\nSELECT cold FROM temps");
  await expect(mark).toHaveText("cold");
  await editor(page).fill("SELECT '😀é',\n  '😀', heat FROM temps");
  await expect(mark).toHaveText("heat");
  await run(page, "CREATE TABLE a (x INT);\nSELECT x, y FROM a");
  await expect(output(page).getByRole("alert")).toContainText('column "y" does not exist line 2');
  await expect(mark).toHaveText("y");
  await expect(output(page).getByRole("listitem")).toHaveText("CREATE TABLE");
});

test("the network shows what is shared, and takes a box of each kind", async ({
  page,
  startServer,
}) => {
  const server = await startServer();
  await server.sql(
    TEMPS,
    `CREATE STREAM s (t BIGINT, sensor TEXT, temp INTEGER) TIME BY t RETAIN 100;
     CREATE MATERIALIZED VIEW busy AS SELECT sensor, count(*) FROM s [RANGE 60] GROUP BY sensor;
     CREATE MATERIALIZED VIEW hot AS SELECT sensor FROM s [RANGE 60] GROUP BY 1 HAVING count(*) > 1`,
    "INSERT INTO s VALUES (1, 'attic', 5), (2, 'attic', 7), (30, 'cellar', 9)",
  );
  await page.goto(`${server.url}/#/network`);
  const panel = page.getByRole("complementary");
  const box = (text: string | RegExp) => page.locator(".box", { hasText: text });
  await expect(box(/^sstream/)).toContainText("clock 30");
  await expect(box("Aggregate")).toContainText("shared ×2");
  await box("Aggregate").click();
  await expect(panel).toContainText("busy, hot");
  await expect(panel.getByLabel("Its SQL")).toContainText("|> WINDOW [RANGE 60]");
  await expectRows(page, ["attic|2", "cellar|1"], "Sample rows");

  async function addBox(name: string, rows: string): Promise<void> {
    await button(panel, "Add as a box").click();
    await page.getByLabel("Name", { exact: true }).fill(name);
    await button(page, "Save").click();
    await button(page.getByRole("dialog"), "Close").click();
    await expect(box(new RegExp(`^${name}view`))).toBeVisible();
    expect(await server.sql(`TABLE ${name} ORDER BY 1`)).toBe(rows);
  }
  await panel.getByLabel("Value").fill("1");
  await addBox("twice", "sensor,count\nattic,2\n");

  await box(/^sstream/).click();
  await expect(panel.getByLabel("Its SQL")).toContainText("CREATE STREAM s");
  await button(panel, "Window").click();
  await addBox("recent", "t,sensor,temp\n30,cellar,9\n");
  await button(panel, "Aggregate").click();
  await panel.getByLabel("Function").selectOption("sum");
  await addBox("sums", "sensor,sum_temp\nattic,12\ncellar,9\n");
  await button(panel, "Join").click();
  await button(panel, "Open in the editor").click();
  await expect(editor(page)).toContainText("|> JOIN temps(ACTUAL) AS b ON a.sensor = b.sensor");
  await expectRows(page, ["3|30|cellar|9|12", "2|2|attic|7|31", "1|1|attic|5|31"]);
});

test("health tells why a view waits and why a row was late", async ({ page, startServer }) => {
  const server = await startServer();
  await server.sql(
    `CREATE STREAM orders (t BIGINT, item TEXT) TIME BY t LATENESS 2;
     CREATE STREAM refunds (t BIGINT, item TEXT) TIME BY t;
     CREATE MATERIALIZED VIEW kept AS
       SELECT item FROM orders [RANGE 100] EXCEPT ALL SELECT item FROM refunds [RANGE 100]`,
  );
  await page.goto(`${server.url}/#/health`);
  await expect(page.getByText("No incidents")).toBeVisible();
  await server.sql("INSERT INTO orders VALUES (50, 'pen'), (41, 'ink')");
  await expect(page.getByRole("table", { name: "Views" })).toContainText(
    "It waits for refunds, which has had no row yet.",
  );
  await expect(page.getByRole("list", { name: "Memory by view" })).toContainText(/kept\d.* KB/);

  await page.getByRole("button", { name: "1 late in orders" }).click();
  const incident = page.getByRole("list", { name: "Incidents" }).getByRole("listitem");
  await expect(incident).toContainText("its time, 41, is before the watermark, 48");
  await expect(incident.getByLabel("The record")).toHaveText('{"t":41,"item":"ink"}');
  await expect(incident).toContainText("Cure: LATENESS 9 would have been enough");
});

test("a result says when it is no longer current", async ({ page, startServer }) => {
  const server = await startServer();
  await server.sql(
    TEMPS,
    `CREATE STREAM s (sensor TEXT); CREATE VIEW plain AS SELECT max(temp) FROM temps;
     CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s JOIN temps(ORIGINAL) USING (sensor);
     CREATE MATERIALIZED VIEW w AS TABLE v`,
    "INSERT INTO s VALUES ('attic')",
  );
  await page.goto(server.url);
  await run(page, "TABLE plain");
  await expectRows(page, ["31"]);
  await server.sql("CREATE OR REPLACE VIEW plain AS SELECT min(temp) AS max FROM temps");
  await expect(page.getByRole("alert")).toContainText('"plain" was replaced');
  await button(page, "Start it again").click();
  await expectRows(page, ["12"]);

  await run(page, "TABLE w");
  await expectRows(page, ["1"]);
  await server.sql("DELETE FROM temps");
  await expect(output(page)).toContainText("It depends on v, which has stopped");
  await run(page, "BEGIN; INSERT INTO temps VALUES ('a', 1); SELECT 1 / 0; COMMIT");
  await expect(output(page)).toContainText("all since BEGIN is undone");
});

test("a query goes on after a restart, and writes nothing twice", async ({ page, startServer }) => {
  const server = await startServer(["--data", "data"]);
  await server.sql(TEMPS);
  await page.goto(server.url);
  await run(page, "UPDATE temps SET temp = temp + 1;\nSELECT sum(temp) FROM temps");
  await expectRows(page, ["45"]);
  for (const [signal, sum] of [
    ["SIGKILL", "145"],
    ["SIGTERM", "245"],
  ] as const) {
    await server.stop(signal);
    await expect(page.getByRole("alert")).toContainText("The server does not answer");
    await expect(output(page)).toContainText("Reconnecting");
    await server.start();
    await server.sql("UPDATE temps SET temp = temp + 50");
    await expectRows(page, [sum]);
    await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Connected");
  }
});

test("the demo shows RETROACTIVE beside ACTUAL", async ({ page, startServer }) => {
  const server = await startServer(["--demo"]);
  await page.goto(server.url);
  const cost = async (mode: string): Promise<number> => {
    const side = page.getByRole("region", { name: mode, exact: true });
    return parseFloat(await side.getByRole("definition").first().innerText());
  };
  await expect.poll(() => cost("ACTUAL")).toBeGreaterThan(0);
  await page.getByLabel("Rate of harbour").fill("0");
  await page.keyboard.press("Enter");
  await expect.poll(() => cost("RETROACTIVE")).toBe(0);
  expect(await cost("ACTUAL")).toBeGreaterThan(0);

  await page.getByLabel("Rate of north").fill("dear");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText('"dear"');
  await button(page, "Send a late reading").click();
  await expect(page.getByRole("list", { name: "Incidents" })).toContainText("ferry");
  await goTo(page, "Start");
  await expect.poll(() => cost("RETROACTIVE")).toBe(0);
});
