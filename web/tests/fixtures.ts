// What the tests share. Each also fails on an exception in the page, a breach of its policy, or a
// request to any other server.
import { createRequire } from "node:module";

import { type Locator, type Page, test as base, expect } from "@playwright/test";
import type axe from "axe-core";

import { Server } from "./server";

export { expect };

type Start = (options?: string[], environment?: Record<string, string>) => Promise<Server>;

export const test = base.extend<{ startServer: Start }>({
  startServer: async ({ context }, use) => {
    const servers: Server[] = [];
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error().stack)));
    context.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    context.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) {
        faults.push(message.text());
      }
    });
    context.on("request", (request) => {
      if (!servers.some((server) => request.url().startsWith(server.url))) {
        faults.push(`a request to ${request.url()}`);
      }
    });
    await use(async (options = [], environment = {}) => {
      const server = new Server(options, environment);
      servers.push(server);
      await server.start();
      return server;
    });
    for (const server of servers) {
      expect(await server.stop()).toBe(0);
      server.remove();
    }
    expect(faults).toEqual([]);
  },
});

export function editor(page: Page): Locator {
  return page.getByRole("textbox", { name: "SQL" });
}

export function output(page: Page): Locator {
  return page.getByRole("region", { name: "Output" });
}

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export async function goTo(page: Page, name: string): Promise<void> {
  await page.getByRole("navigation").getByRole("link", { name }).click();
}

export async function run(page: Page, sql: string): Promise<void> {
  await editor(page).fill(sql);
  await page.keyboard.press("Control+Enter");
}

/** The rows in view, each as its values with | between them. */
export function rowsOf(page: Page, label = "Result"): Promise<string[]> {
  return page
    .getByRole("region", { name: label })
    .locator("tbody tr:not(.spacer)")
    .evaluateAll((rows) =>
      rows.map((row) =>
        Array.from(row.querySelectorAll("td:not([aria-hidden])"), (cell) => cell.textContent).join(
          "|",
        ),
      ),
    );
}

export async function expectRows(page: Page, rows: string[], label?: string): Promise<void> {
  await expect.poll(() => rowsOf(page, label), { intervals: [50] }).toEqual(rows);
}

/** How many pixels of a chart have the colour of a series. */
export function countPixels(chart: Locator, series: number): Promise<number> {
  return chart.locator("canvas").evaluate((canvas: HTMLCanvasElement, number) => {
    const colour = getComputedStyle(canvas).getPropertyValue(`--series-${number}`);
    const wanted = parseInt(colour.slice(1), 16);
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new DataView(image?.data.buffer ?? new ArrayBuffer(0));
    let count = 0;
    for (let at = 0; at < pixels.byteLength; at += 4) {
      count += Number(pixels.getUint32(at) >>> 8 === wanted);
    }
    return count;
  }, series);
}

const AXE = createRequire(import.meta.url)("axe-core") as typeof axe;

/** By axe's rules for WCAG 2.1 AA. Nothing may reach past the side of the window either. */
export async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(`window.axe || ${AXE.source.replace(/;\s*$/, "")}`);
  const faults = await page.evaluate(async () => {
    const checker = (window as unknown as { axe: typeof axe }).axe;
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    const { violations } = await checker.run({
      runOnly,
      preload: false,
      resultTypes: ["violations"],
    });
    const wide = [...document.querySelectorAll("html, main")].filter(
      (element) => element.scrollWidth > element.clientWidth,
    );
    return [
      ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
      ...wide.map((element) => `${element.tagName} is too wide`),
    ];
  });
  expect(faults).toEqual([]);
}
