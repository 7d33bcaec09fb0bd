// The keyboard, both themes, and a phone's width.
import type { Locator, Page } from "@playwright/test";

import {
  button,
  editor,
  expect,
  expectAccessible,
  expectRows,
  goTo,
  output,
  test,
} from "./fixtures";

async function tabTo(page: Page, target: Locator): Promise<void> {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) {
      return;
    }
    await page.keyboard.press("Tab");
  }
  throw new Error("Tab does not reach it");
}

test("the keyboard alone runs a query, and walks the network", async ({ page, startServer }) => {
  const server = await startServer();
  await server.sql(`CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1), (2);
    CREATE MATERIALIZED VIEW v AS SELECT x FROM t WHERE x > 1`);
  await page.goto(server.url);
  await tabTo(page, editor(page));
  await page.keyboard.type("TABLE v;");
  await page.keyboard.press("Control+Enter");
  await expectRows(page, ["2"]);

  await tabTo(page, page.getByRole("link", { name: "Network" }));
  await page.keyboard.press("Enter");
  await tabTo(page, page.locator(".box.table"));
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("complementary")).toContainText("Filter x > 1");
  await tabTo(page, button(page, "Add as a box"));
  await page.keyboard.press("Escape");
  await expect(page.getByRole("complementary")).toBeHidden();
  await expect(page.locator(".box", { hasText: "Filter" })).toBeFocused();
});

for (const [theme, width, height] of [
  ["light", 1366, 768],
  ["dark", 360, 740],
] as const) {
  test(`each page is accessible when ${theme} and ${width} pixels wide`, async ({
    page,
    startServer,
  }) => {
    const server = await startServer();
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme: "light", reducedMotion: "reduce" });
    await page.goto(server.url);
    if (theme === "dark") {
      await button(page, "Switch to the dark theme").click();
      await page.reload();
    }
    await expect(page.locator("html")).toHaveAttribute("data-theme", theme);
    await button(page, "Start the demo").click();
    await expect(page.getByRole("img", { name: "under ACTUAL" })).toBeVisible();
    await expectAccessible(page);

    await button(page, "Send a late reading").click();
    await expect(page.getByLabel("The record")).toBeVisible();
    await expectAccessible(page);

    await goTo(page, "Network");
    await page.locator(".box.stream").click();
    await expect(button(page, "Add as a box")).toBeVisible();
    await expectAccessible(page);

    await button(page, "Watch in the editor").click();
    await expect(output(page)).toContainText("bakery");
    await expectAccessible(page);
  });
}
