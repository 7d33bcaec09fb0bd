// Completion from the catalog: relations, the columns of those that the text names, and keywords.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";

import { type Relation, catalog } from "../live/catalog";
import { NAME, NAMES, namesIn, quoteName, unquoted } from "../sql";
import { FUNCTIONS, KEYWORDS, TYPES } from "../ui/dialect";

const QUALIFIER = new RegExp(`(${NAME})\\.$`, "u");
const TYPED = /"?[\p{L}\p{N}_$]*$/u;
const BEFORE_NEW_NAME = /\bcreate\s[a-z\s]*\b(view|table|stream|sink|rule)\s+$/i;
const BEFORE_RELATION = /\b(from|join|into|update|table|subscribe|describe|heartbeat|view)\s+$/i;

/** What may stand between a relation and its alias: a mode, a window and AS. */
const BEFORE_ALIAS = String.raw`\s*(?:\([^()]*\)\s*)?(?:\[[^\]]*\]\s*)?(?:as\s+)?`;

/** Each name in the text that stands for a relation, be it the relation's own or an alias. */
function relationsIn(text: string, relations: Relation[]): Map<string, Relation> {
  const byName = new Map(relations.map((relation) => [relation.name, relation]));
  const alias = new RegExp(`${BEFORE_ALIAS}(${NAME})`, "iuy");
  const named = new Map<string, Relation>();
  for (const match of text.matchAll(NAMES)) {
    const relation = byName.get(unquoted(match[0]));
    if (relation !== undefined) {
      alias.lastIndex = match.index + match[0].length;
      named.set(unquoted(alias.exec(text)?.[1] ?? match[0]), relation);
      named.set(relation.name, relation);
    }
  }
  return named;
}

function columnsOf(relation: Relation, boost: number): Completion[] {
  return relation.columns.map(({ name, type }) => ({
    label: name,
    apply: quoteName(name),
    detail: type,
    type: "property",
    boost,
  }));
}

function optionFor({ name, kind, isSystem }: Relation): Completion {
  return {
    label: name,
    apply: quoteName(name),
    detail: kind,
    type: "class",
    boost: isSystem ? -5 : 2,
  };
}

function optionsAt(text: string, before: string): Completion[] {
  const { relations = [], functions = [] } = catalog.peek() ?? {};
  const named = relationsIn(text, relations);
  const qualifier = QUALIFIER.exec(before)?.[1];
  if (qualifier !== undefined) {
    const relation = named.get(unquoted(qualifier));
    return relation === undefined ? [] : columnsOf(relation, 0);
  }
  if (BEFORE_RELATION.test(before)) {
    return relations.map(optionFor);
  }

  const keywords = [...KEYWORDS, ...TYPES].map((word) => ({
    label: word.toUpperCase(),
    type: "keyword",
  }));
  if (/\bas\s+$/i.test(before)) {
    return keywords.filter(({ label }) => /^(SELECT|FROM|WITH|.STREAM)$/.test(label));
  }

  // Before the text names any relation, a column may be of any.
  const likely =
    named.size > 0 ? [...new Set(named.values())] : relations.filter((each) => !each.isSystem);
  return [
    ...likely.flatMap((relation) => columnsOf(relation, 5)),
    ...relations.map(optionFor),
    ...[...functions, ...FUNCTIONS].map((label) => ({ label, type: "function" })),
    ...keywords,
  ];
}

function textBefore(state: EditorState, position: number): string {
  return state.sliceDoc(Math.max(position - 200, 0), position);
}

/** After FROM, a word may also be the name of a WITH, or an operand as in extract(day FROM ts). */
export function isUnfinishedName(state: EditorState, start: number, typed: string): boolean {
  const isOperand = /\b(extract|substring|trim|overlay)\s*\([^()]*$|\bdistinct\s+from\s+$/i;
  return (
    expectsKnownName(state, start) &&
    !isOperand.test(textBefore(state, start)) &&
    namesIn(state.doc.toString()).filter((name) => name === typed).length === 1
  );
}

function expectsKnownName(state: EditorState, position: number): boolean {
  const before = textBefore(state, position);
  return QUALIFIER.test(before) || BEFORE_RELATION.test(before);
}

export function complete(context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const typed = context.matchBefore(TYPED);
  if (
    typed === null ||
    /String|Comment|Number/.test(syntaxTree(state).resolveInner(pos, -1).name)
  ) {
    return null;
  }
  const before = textBefore(state, typed.from);
  if (typed.text === "" && !explicit && !expectsKnownName(state, typed.from)) {
    return null;
  }
  if (typed.text.startsWith('"') || BEFORE_NEW_NAME.test(before)) {
    return null;
  }
  return {
    from: typed.from,
    options: optionsAt(state.doc.toString(), before),
    validFor: /^[\p{L}\p{N}_$]*$/u,
  };
}
