// The events of POST /v1/watch.
import type { Frame, Head } from "./frames";
import { type Noticed, type Problem, ServerError, UNREACHABLE, post } from "./http";

export interface Done {
  command: string;
  row_count?: number;
}

export type WatchEvent =
  | { name: "result"; data: Head }
  | { name: "frame"; data: Frame }
  | { name: "notices"; data: Noticed }
  | { name: "done"; data: Done };

type AnyEvent =
  WatchEvent | { name: "end"; data: unknown } | { name: "error"; data: { error: Problem } };

export interface WatchOptions {
  rows: number;
  once?: boolean;
}

/** Null for a comment. The server writes an event as two lines. */
function parseEvent(block: string): AnyEvent | null {
  const [, name, data] = /^event: (\w+)\ndata: ([^]*)/.exec(block) ?? [];
  return data === undefined ? null : ({ name, data: JSON.parse(data) as unknown } as AnyEvent);
}

async function* blocksOf(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let piece = await reader?.read(); piece?.done === false; piece = await reader?.read()) {
    const blocks = (pending + piece.value).split("\n\n");
    pending = blocks.pop() ?? "";
    yield* blocks;
  }
}

/** Ends when the statements have, and throws if they fail or the connection does. */
export async function* watch(
  sql: string,
  options: WatchOptions,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent> {
  const path = `v1/watch?rows=${options.rows}&once=${String(options.once ?? false)}`;
  for await (const block of blocksOf(await post(path, JSON.stringify({ sql }), { signal }))) {
    const event = parseEvent(block);
    if (event?.name === "end") {
      return;
    }
    if (event?.name === "error") {
      throw new ServerError(event.data.error);
    }
    if (event !== null) {
      yield event;
    }
  }
  throw new ServerError(UNREACHABLE);
}
