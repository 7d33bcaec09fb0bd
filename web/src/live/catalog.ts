// The names that a query can use.
import { computed, effect, signal } from "@preact/signals";

import { rowsOf, runSql } from "../api/http";
import type { Column } from "../api/frames";
import { link, overview, refresh } from "./server";

export interface Relation {
  name: string;
  kind: "stream" | "table" | "view" | "materialized view";
  isSystem: boolean;
  columns: Column[];
}

export interface Catalog {
  relations: Relation[];
  functions: string[];
}

/** Null until it has been loaded. */
export const catalog = signal<Catalog | null>(null);

export const ownRelations = computed(
  () => catalog.value?.relations.filter((relation) => !relation.isSystem) ?? [],
);

/** Sinks and rules cannot be read, but their names are taken too. */
export const takenNames = computed(() => [
  ...(catalog.value?.relations ?? []).map((relation) => relation.name),
  ...overview.value.views.map((view) => view.name),
]);

const CATALOG_SQL = `
  SELECT r.name, r.kind, n.nspname <> 'public' OR r.name = 'weir_incidents' AS "isSystem",
    jsonb_agg(jsonb_build_object('name', c.name, 'type', format_type(c.type, NULL))
              ORDER BY c.position) AS columns
  FROM pg_catalog.weir_relations r
    JOIN pg_catalog.pg_namespace n ON n.oid = r.schema
    JOIN pg_catalog.weir_columns c ON c.relation = r.oid
  WHERE r.kind <> 'index' AND (n.nspname = 'public' OR r.name LIKE 'weir\\_%')
  GROUP BY 1, 2, 3 ORDER BY 1;
  SELECT name FROM pg_catalog.weir_functions`;

/** If the server cannot be asked, the last catalog stays. */
export async function loadCatalog(): Promise<void> {
  const answer = await runSql(CATALOG_SQL).catch(() => null);
  if (answer !== null) {
    catalog.value = {
      relations: rowsOf<Relation>(answer, 0),
      functions: rowsOf<{ name: string }>(answer, 1).map((row) => row.name),
    };
  }
}

/** After the console has created or dropped something. */
export async function noteChange(): Promise<void> {
  await Promise.all([refresh(), loadCatalog()]);
}

// Others change the catalog too. What runs shows in each poll; the rest, when the editor is entered.
const runningNames = computed(() => {
  const { inputs, views } = overview.value;
  return link.value === "online"
    ? JSON.stringify([...inputs, ...views].map((each) => each.name))
    : null;
});

effect(() => {
  if (runningNames.value !== null) {
    void loadCatalog();
  }
});
