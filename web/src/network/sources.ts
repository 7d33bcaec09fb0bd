// The SQL behind a box.
import { rowsOf, runSql } from "../api/http";
import { quoteName } from "../sql";
import { type Box, type Graph, idOfName } from "./graph";

export interface BoxSql {
  /** What to show as its SQL: a definition, or an operator's query. Null if it has none. */
  shown: string | null;
  /** A query that gives its rows, and that a step can follow. */
  query: string | null;
  /** The view that stands in for an operator without SQL of its own. */
  standIn: string | null;
}

interface Definition {
  definition: string;
  query: string | null;
}

async function findDefinition(name: string): Promise<Definition | undefined> {
  const answer = await runSql(
    `SELECT definition, query FROM pg_catalog.weir_definitions
     WHERE name = $1 AND kind NOT IN ('function', 'aggregate')`,
    [name],
  );
  return rowsOf<Definition>(answer)[0];
}

/** A sink or a rule keeps no rows, so its query is run again. */
async function sqlOfNamed(box: Box & { name: string }): Promise<BoxSql> {
  const found = await findDefinition(box.name);
  const shown = found?.definition ?? null;
  if (box.kind === "view" && box.view.kind !== "materialized view") {
    return { shown, query: found?.query ? `FROM (${found.query})` : null, standIn: null };
  }
  const isReadable = found !== undefined || box.name === "weir_incidents";
  return { shown, query: isReadable ? `FROM ${quoteName(box.name)}` : null, standIn: null };
}

export async function sqlOfBox(graph: Graph, box: Box): Promise<BoxSql> {
  if (box.kind !== "operator") {
    return sqlOfNamed(box);
  }
  const { view, id } = box.operator;
  const answer = await runSql(
    "SELECT query FROM pg_catalog.weir_operator_queries WHERE view = $1 AND id = $2",
    [view, id],
  );
  const query = rowsOf<{ query: string | null }>(answer)[0]?.query ?? null;
  const whole = graph.boxes.get(idOfName(view));
  return query === null && whole?.kind === "view"
    ? { ...(await sqlOfNamed(whole)), standIn: view }
    : { shown: query, query, standIn: null };
}
