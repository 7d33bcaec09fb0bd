// Form controls, each with its label.
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

export type Option<Value> = readonly [value: Value, label: string];

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly Option<Value>[];
  onChange: (value: Value) => void;
}

/** Options that are their own labels. */
export function named<Value extends string>(values: readonly Value[]): Option<Value>[] {
  return values.map((value) => [value, value]);
}

export function Select<Value>(props: ChoiceProps<Value>): JSX.Element {
  const { label, value, options, onChange } = props;
  const id = useId();
  function choose(position: number): void {
    const option = options[position];
    if (option !== undefined) {
      onChange(option[0]);
    }
  }
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={options.findIndex((option) => option[0] === value)}
        onChange={(event) => choose(event.currentTarget.selectedIndex)}
      >
        {options.map((option, i) => (
          <option key={i} value={i}>
            {option[1]}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A row of buttons of which one is pressed. */
export function Switch<Value>(props: ChoiceProps<Value>): JSX.Element {
  return (
    <div class="switch" role="group" aria-label={props.label}>
      {props.options.map(([value, label]) => (
        <button
          key={label}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

export function TextField(props: {
  label: string;
  value: string;
  onChange: (value: string) => void;
  placeholder?: string;
  isRequired?: boolean;
}): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      <input
        id={id}
        value={props.value}
        placeholder={props.placeholder}
        required={props.isRequired}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </div>
  );
}

export function Checkbox(props: {
  label: string;
  value: boolean;
  onChange: (value: boolean) => void;
}): JSX.Element {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={props.value}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

/** It is modal while it is rendered. The browser keeps the focus in it, and gives that back. */
export function Dialog(props: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={props.title} onCancel={props.onClose}>
      <h2>{props.title}</h2>
      {props.children}
    </dialog>
  );
}
