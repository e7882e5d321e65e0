// SPDX-License-Identifier: MIT
import { useState } from "react";

import type { Problem } from "../data/answers";
import type { Move } from "../data/place";
import { Tag } from "../widgets/controls";
import { count } from "../widgets/format";
import { Address, EventLink, Link, toShader } from "../widgets/links";

/** The view that says most about a problem. */
export const toProblem = ({ event, thread }: Problem): Move =>
  thread ? toShader(thread, { event }) : { event, tab: "state" };

const LEADS = /(`[^`]+`|\b0x[\da-f]{9,12}\b|(?:\b\w+\.|(?<=party is ))\w+=\w+)/;

/** An address leads to its memory, and a field such as pass_type=opaque to its word. */
function Linked({ text, event }: { text: string; event: string }) {
  return text.split(LEADS).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : part.startsWith("`") ? (
      <code key={index}>{part.slice(1, -1)}</code>
    ) : part.startsWith("0x") ? (
      <Address key={index} address={part} more={{ event }} />
    ) : (
      <Link
        key={index}
        className="mono"
        to={{ event, tab: "state", filter: part.split(".").pop() }}
      >
        {part}
      </Link>
    ),
  );
}

/** A report's first clauses give the cause. The rest, which say where, wait to be asked for. */
function Item({ problem, chosen }: { problem: Problem; chosen: string }) {
  const { kind, name, event, thread, advice } = problem;
  const [isOpen, setOpen] = useState(false);
  const text = problem.text.replace(`${name}: `, "").replace(/^broken rule /, "");
  const clauses = text.split("; ");
  const isBrief = (clause: string, index: number) => !index || clause.startsWith("the other party");
  const details = clauses.filter((clause, index) => !isBrief(clause, index));
  // A note is the capture's own text.
  const show = (part: string) => (kind === "note" ? part : <Linked text={part} event={event} />);

  return (
    <li className={kind}>
      <Tag kind={kind} title={kind}>
        {name}
      </Tag>
      <div>
        {show(clauses.filter(isBrief).join("; "))}
        {(problem.count ?? 1) > 1 && (
          <span className="quiet"> (the first of {count(problem.count ?? 1)} in its command)</span>
        )}{" "}
        <span className="leads">
          {event !== chosen && <EventLink event={event} />}
          {thread && <Link to={toProblem(problem)}>debug {thread}</Link>}
          {details.length > 0 && (
            <button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
              {isOpen ? "less" : "more"}
            </button>
          )}
        </span>
        {[...(isOpen ? details : []), ...(advice ? [advice] : [])].map((line, index) => (
          <div key={index} className="quiet">
            {show(line)}
          </div>
        ))}
      </div>
    </li>
  );
}

export function Problems({ problems, event }: { problems: Problem[]; event: string }) {
  if (!problems.length) return null;
  return (
    <ul className="problems">
      {problems.map((problem, index) => (
        <Item key={index} problem={problem} chosen={event} />
      ))}
    </ul>
  );
}
