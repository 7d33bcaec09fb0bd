// A real `weir serve` on a free port of the loopback, which keeps that port through a restart.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = resolve(ROOT, process.env.WEIR_BUILD ?? "build");

export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), "weir-console-"));
  url = "";
  private port = 0;
  private process: ChildProcess | null = null;

  constructor(
    private readonly options: string[],
    private readonly environment: Record<string, string>,
  ) {}

  async start(): Promise<void> {
    const options = ["serve", "--listen", "off", "--http", String(this.port), ...this.options];
    const child = spawn(join(BUILD, "weir"), options, {
      cwd: this.folder,
      env: this.environment,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.process = child;
    this.url = await new Promise<string>((ready, fail) => {
      let log = "";
      child.on("error", fail);
      child.on("exit", () => fail(new Error(`the server did not start:\n${log}`)));
      child.stderr.on("data", (bytes: Buffer) => {
        log += bytes.toString();
        const url = /weir is ready: (\S+)\n/.exec(log)?.[1];
        if (url !== undefined) {
          ready(url);
        }
      });
    });
    this.port = Number(new URL(this.url).port);
  }

  /** Gives its exit status. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    const child = this.process;
    this.process = null;
    if (child?.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, "exit");
    }
    return child === null ? 0 : child.exitCode;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true });
  }

  private async request(path: string, body?: string): Promise<string> {
    const password = this.environment.WEIR_PASSWORD;
    const response = await fetch(`${this.url}${path}`, {
      method: body === undefined ? "GET" : "POST",
      body,
      headers: password
        ? { Authorization: `Basic ${Buffer.from(`:${password}`).toString("base64")}` }
        : {},
    });
    const text = await response.text();
    if (!response.ok) {
      throw new Error(text);
    }
    return text;
  }

  /** Runs each text as a transaction, and gives the last one's rows as CSV, with a header. */
  async sql(...texts: string[]): Promise<string> {
    let rows = "";
    for (const text of texts) {
      rows = await this.request("/v1/sql?format=csv", text);
    }
    return rows;
  }

  async metric(name: string): Promise<number> {
    const lines = (await this.request("/metrics")).split("\n");
    return Number(lines.find((line) => line.startsWith(`${name} `))?.slice(name.length));
  }
}
