import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { ServerError, isRefusedSecret, problemOf, runSql, setAuthorization } from "../api/http";
import { refresh } from "../live/server";
import { submitting, useAction } from "../ui/action";
import { ProblemBox } from "../ui/messages";

/** The headers that a secret could be sent in: as a password, and as a token. */
function headersFor(secret: string): string[] {
  const bytes = new TextEncoder().encode(`:${secret}`);
  const basic = `Basic ${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))}`;
  return /^[ -~]+$/.test(secret) ? [basic, `Bearer ${secret}`] : [basic];
}

async function signIn(secret: string): Promise<void> {
  for (const authorization of headersFor(secret)) {
    try {
      await runSql("SELECT 1", [], { authorization });
      setAuthorization(authorization);
      await refresh();
      return;
    } catch (error) {
      if (!isRefusedSecret(problemOf(error))) {
        throw error;
      }
    }
  }
  throw new ServerError({
    sqlstate: "28P01",
    message: "that is not the server's password or token",
    hint: "use the one that the server was started with",
  });
}

export function SignIn(): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const action = useAction();
  useEffect(() => field.current?.select(), [action.problem]);
  const isInTheClear = !window.isSecureContext;
  return (
    <form
      class="card sign-in"
      onSubmit={submitting(() => action.perform(() => signIn(field.current?.value ?? "")))}
    >
      <h1>Sign in</h1>
      <div class="field">
        <label for="secret">Password or token</label>
        <input id="secret" ref={field} type="password" autocomplete="current-password" required />
      </div>
      <ProblemBox problem={action.problem} />
      {isInTheClear && <p class="quiet">This connection is not encrypted.</p>}
      <button class="primary" aria-busy={action.isBusy}>
        Sign in
      </button>
    </form>
  );
}
