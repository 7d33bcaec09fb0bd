// Putting names and values into SQL, so that they stay names and values.

// A word that PostgreSQL reserves, or that Weir could read as a part of its own syntax.
const SPECIAL_WORDS = new Set(
  `all analyse analyze and any array as asc asymmetric authorization binary both case cast check
  collate collation column concurrently constraint create cross current_catalog current_date
  current_role current_schema current_time current_timestamp current_user default deferrable desc
  distinct do else end except false fetch for foreign freeze from full grant group having ilike in
  initially inner intersect into is isnull join lateral leading left like limit localtime
  localtimestamp natural not notnull null offset on only or order outer overlaps placing primary
  references returning right select session_user similar some symmetric table tablesample then to
  trailing true union unique user using variadic verbose when where window with
  asof between continue now stdin`.split(/\s+/),
);

export function quoteName(name: string): string {
  const isPlain = /^[a-z_][a-z0-9_]*$/.test(name) && !SPECIAL_WORDS.has(name);
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export const NAME = String.raw`"(?:[^"]|"")*"|[\p{L}_][\p{L}\p{N}_$]*`;
export const NAMES = new RegExp(NAME, "gu");

export function unquoted(name: string): string {
  return name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.toLowerCase();
}

/** Every word that could be a name. */
export function namesIn(sql: string): string[] {
  return Array.from(sql.matchAll(NAMES), ([name]) => unquoted(name));
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** The stem, with a number after it if that is needed to differ from all that are taken. */
export function freeName(stem: string, taken: Iterable<string>): string {
  const names = new Set(taken);
  let name = stem;
  for (let number = 2; names.has(name); number++) {
    name = `${stem}_${number}`;
  }
  return name;
}

const LEADING_BLANKS = /^(?:[\s;]|--[^\n]*|\/\*[^]*?\*\/)+/;

/** A statement from its first word on. */
export function withoutLeadingBlanks(statement: string): string {
  return statement.replace(LEADING_BLANKS, "");
}

/** The query in a statement, which may be a SUBSCRIBE. */
export function queryOf(statement: string): string {
  const text = withoutLeadingBlanks(statement).replace(/;\s*$/, "");
  const [, subscribed] = /^subscribe\b([^]*)/i.exec(text) ?? [];
  if (subscribed === undefined) {
    return text;
  }
  const query = withoutLeadingBlanks(subscribed);
  return /^(\(|(select|from|with|table|values)\b|(istream|dstream|rstream|ever)\s*\()/i.test(query)
    ? query
    : `FROM ${query}`;
}

export function isNumeric(type: string): boolean {
  return ["smallint", "integer", "bigint", "numeric", "real", "double precision"].includes(type);
}

export function isTemporal(type: string): boolean {
  return /^(date|timestamp[a-z ]*)$/.test(type);
}
