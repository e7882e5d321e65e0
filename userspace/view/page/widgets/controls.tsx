// SPDX-License-Identifier: MIT
// The controls of a toolbar. Each edits one key of the URL.
import { useState } from "react";

import { adjust, type Move, type Place, usePlace } from "../data/place";
import { classes, count } from "./format";
import { onKeys } from "./keys";

interface Control {
  name: keyof Place;
  label?: string;
  /** Further keys that a change sets or removes. */
  also?: Move;
}

interface FieldProps extends Control {
  chars: number;
  placeholder?: string;
  value?: string;
  /** It takes effect with each key, and not on Enter or on leaving it. */
  isLive?: boolean;
}

export function Field(props: FieldProps) {
  const { name, label = name, also, chars, placeholder } = props;
  const place = usePlace();
  const value = props.value ?? place[name] ?? "";
  const [draft, setDraft] = useState<string>();

  return (
    <label>
      {label}
      <input
        name={name}
        value={draft ?? value}
        placeholder={placeholder}
        style={{ width: `${chars + 2}ch` }}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) =>
          props.isLive ? adjust({ [name]: target.value }) : setDraft(target.value)
        }
        onBlur={() => {
          if (draft !== undefined && draft !== value) adjust({ ...also, [name]: draft.trim() });
          setDraft(undefined);
        }}
        onKeyDown={onKeys({ Enter: leaveField, Escape: leaveField })}
      />
    </label>
  );
}

/** Gives the keyboard back to the page. */
export function leaveField() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** The first option is the default. */
export function Select(props: Control & { options: string[] }) {
  const { name, label = name, also, options } = props;
  return (
    <label>
      {label}
      <select
        name={name}
        value={usePlace()[name] ?? options[0]}
        onChange={(event) => adjust({ ...also, [name]: event.target.value })}
      >
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

/** A row of buttons, of which one is down. The first is the default. */
export function Choice({ name, label = name, also, options }: Control & { options: string[] }) {
  const wanted = usePlace()[name];
  const chosen = options.find((option) => option === wanted) ?? options[0];
  return (
    <span className="group" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option}
          aria-pressed={option === chosen}
          onClick={() => adjust({ ...also, [name]: option })}
        >
          {option}
        </button>
      ))}
    </span>
  );
}

export const toggle = (place: Place, name: keyof Place) =>
  adjust({ [name]: place[name] ? undefined : 1 });

export function Toggle({ name, label = name, title }: Control & { title: string }) {
  const place = usePlace();
  return (
    <button aria-pressed={Boolean(place[name])} title={title} onClick={() => toggle(place, name)}>
      {label}
    </button>
  );
}

export function When() {
  return <Select name="when" label="" options={["after", "before", "recorded"]} />;
}

/** For an answer that is shown a page at a time. */
export function Pager({ offset, limit, total }: { offset: number; limit: number; total: number }) {
  if (total <= limit) return null;
  return (
    <>
      <Field name="offset" label="from" chars={7} value={String(offset)} />
      <span className="quiet">of {count(total)}</span>
      <span className="group">
        <button disabled={!offset} onClick={() => adjust({ offset: Math.max(offset - limit, 0) })}>
          previous
        </button>
        <button
          disabled={offset + limit >= total}
          onClick={() => adjust({ offset: offset + limit })}
        >
          next
        </button>
      </span>
    </>
  );
}

export function Tag(props: { kind?: string; title?: string; children: React.ReactNode }) {
  return (
    <span className={classes({ tag: true, [props.kind ?? ""]: props.kind })} title={props.title}>
      {props.children}
    </span>
  );
}
