// Requests to the server that served the page.
import { signal } from "@preact/signals";

/** An error as the server sends it. */
export interface Problem {
  sqlstate: string;
  message: string;
  detail?: string;
  hint?: string;
  line?: number;
  column?: number;
}

export interface Notice {
  kind: "notice" | "incident";
  message: string;
  hint?: string;
}

export interface Noticed {
  notices?: Notice[];
  notice_count?: number;
}

export class ServerError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export const UNREACHABLE: Problem = {
  sqlstate: "08006",
  message: "the connection to the server was lost",
  hint: "what was being written may have been kept or not; check before you run it again",
};

/** `fetch` fails with a TypeError, or with a DOMException when it is cut short. */
export function problemOf(error: unknown): Problem {
  if (error instanceof TypeError || error instanceof DOMException) {
    return UNREACHABLE;
  }
  if (error instanceof ServerError) {
    return error.problem;
  }
  console.error(error);
  return { sqlstate: "XX000", message: `the console has failed: ${String(error)}` };
}

export function isRefusedSecret(problem: Problem): boolean {
  return problem.sqlstate === "28P01";
}

/** Whether the server is stopping, or is gone, and so may be back. */
export function isOutage(problem: Problem): boolean {
  return ["08006", "57P01", "58030", "53300"].includes(problem.sqlstate);
}

const AUTHORIZATION_KEY = "weir.authorization";

/** The header that proves the user's role. It lasts as long as the tab. */
export const authorization = signal(sessionStorage.getItem(AUTHORIZATION_KEY));

export function setAuthorization(header: string | null): void {
  if (header === null) {
    sessionStorage.removeItem(AUTHORIZATION_KEY);
  } else {
    sessionStorage.setItem(AUTHORIZATION_KEY, header);
  }
  authorization.value = header;
}

/** A proxy may answer in the server's place, and not in JSON. */
async function refusalOf(response: Response): Promise<Problem> {
  const body = (await response.json().catch(() => ({}))) as { error?: Problem };
  return body.error ?? { ...UNREACHABLE, detail: `The answer had the status ${response.status}.` };
}

export interface RequestOptions {
  signal?: AbortSignal;
  authorization?: string;
}

/** Without `credentials`, a refusal brings up no password dialog of the browser's own. */
export async function post(
  path: string,
  body: BodyInit,
  options: RequestOptions = {},
): Promise<Response> {
  const header = options.authorization ?? authorization.peek();
  const response = await fetch(path, {
    method: "POST",
    body,
    headers: header === null ? {} : { Authorization: header },
    credentials: "omit",
    signal: options.signal,
  });
  if (!response.ok) {
    throw new ServerError(await refusalOf(response));
  }
  return response;
}

export interface Answer extends Noticed {
  results: { command: string; row_count: number; rows?: unknown[] }[];
}

/** Runs statements as one transaction. */
export async function runSql(
  sql: string,
  params: unknown[] = [],
  options: RequestOptions = {},
): Promise<Answer> {
  const response = await post("v1/sql", JSON.stringify({ sql, params }), options);
  return (await response.json()) as Answer;
}

/** The rows of an answer's statement, whose type the caller vouches for. */
export function rowsOf<Row>(answer: Answer, statement = 0): Row[] {
  return (answer.results[statement]?.rows ?? []) as Row[];
}

/** The first mistake in the SQL, which is not run. Null too if the server cannot be asked. */
export async function checkSql(sql: string): Promise<Problem | null> {
  try {
    await post("v1/check", JSON.stringify({ sql }));
    return null;
  } catch (error) {
    const problem = problemOf(error);
    return problem.line === undefined ? null : problem;
  }
}
