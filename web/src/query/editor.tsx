// The editor, which is CodeMirror's. There is one for the tab, so its undo history outlasts the page.
import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  completionKeymap,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { forceLinting, lintKeymap } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, drawSelection, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { catalog, loadCatalog } from "../live/catalog";
import { WEIR_SQL } from "../ui/dialect";
import { complete, isUnfinishedName } from "./completion";
import { RECHECK, markMistakes } from "./mistakes";
import { draft, launch, runDraft } from "./state";

/** Runs the selection, or else all. */
export function runEditor(once = false): boolean {
  const { from, to, empty } = view.state.selection.main;
  closeCompletion(view);
  runDraft(empty ? { once } : { from, to, once });
  return true;
}

export function insertAtCursor(text: string): void {
  view.dispatch(view.state.replaceSelection(text));
  view.focus();
}

export function moveCursorTo(offset: number): void {
  view.dispatch({ selection: { anchor: offset }, scrollIntoView: true });
  view.focus();
}

/** The text in which an arrow key has last moved among the completions. */
let choosingIn: Text | null = null;

function noteChoosing(): boolean {
  choosingIn = selectedCompletion(view.state) === null ? null : view.state.doc;
  return false;
}

/** Enter starts a line, unless an option was chosen, or finishes a name where no new one can stand. */
function acceptIfWanted(): boolean {
  const { state } = view;
  const end = state.selection.main.head;
  const start = state.wordAt(end)?.from ?? end;
  const typed = state.sliceDoc(start, end).toLowerCase();
  const offered = selectedCompletion(state)?.label.toLowerCase() ?? "";
  const isBegun = typed !== "" && offered !== typed && offered.startsWith(typed);
  const isChosen = choosingIn === state.doc;
  return (isChosen || (isBegun && isUnfinishedName(state, start, typed))) && acceptCompletion(view);
}

/** Chromium would copy the colour of the replaced text into a style, which the page's policy bars. */
function typeOverSelection(event: InputEvent): boolean {
  const { inputType, data } = event;
  const selection = document.getSelection();
  if (inputType !== "insertText" || data === null || selection?.isCollapsed !== false) {
    return false;
  }
  if (view.state.selection.main.empty) {
    const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
    const anchor = view.posAtDOM(startContainer, startOffset);
    view.dispatch({ selection: { anchor, head: view.posAtDOM(endContainer, endOffset) } });
  }
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type" });
  return true;
}

// Tab takes a completion, and otherwise leaves the editor.
const KEYS = [
  { key: "Mod-Enter", run: () => runEditor(), shift: () => runEditor(true) },
  { key: "Tab", run: acceptCompletion },
  { key: "Enter", run: acceptIfWanted },
  { key: "ArrowDown", run: noteChoosing },
  { key: "ArrowUp", run: noteChoosing },
  ...completionKeymap.filter((binding) => binding.key !== "Enter"),
  ...defaultKeymap,
  ...historyKeymap,
  ...lintKeymap,
];

const view = new EditorView({
  doc: draft.peek(),
  extensions: [
    EditorView.cspNonce.of(document.getElementById("script")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": "SQL" }),
    EditorView.lineWrapping,
    EditorView.updateListener.of((update) => {
      if (update.docChanged) {
        draft.value = update.state.doc.toString();
      }
      if (update.focusChanged && update.view.hasFocus) {
        void loadCatalog();
      }
    }),
    EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
    keymap.of(KEYS),
    lineNumbers(),
    history(),
    drawSelection(),
    bracketMatching(),
    placeholder("SELECT … FROM a_stream [RANGE 1 MINUTE]"),
    WEIR_SQL.language,
    syntaxHighlighting(classHighlighter),
    autocompletion({ override: [complete], defaultKeymap: false, icons: false }),
    markMistakes,
  ],
});

effect(() => {
  if (draft.value !== view.state.doc.toString()) {
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert: draft.value },
      selection: { anchor: 0 },
      annotations: isolateHistory.of("full"),
    });
  }
});

// A failure is marked at once, and a new catalog may have cured a mistake.
effect(() => {
  const hasFailed = (launch.value?.run.problem.value ?? null) !== null;
  if (catalog.value !== null) {
    queueMicrotask(() => {
      view.dispatch({ userEvent: RECHECK });
      if (hasFailed) {
        forceLinting(view);
      }
    });
  }
});

export function Editor(): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    frame.current?.append(view.dom);
    view.requestMeasure();
  }, []);
  return <div class="editor" ref={frame} />;
}
