// SPDX-License-Identifier: MIT
import type { Problem } from "../data/answers";
import type { Move } from "../data/place";
import { Tag } from "../widgets/controls";
import { count } from "../widgets/format";
import { Address, EventLink, Link, toShader } from "../widgets/links";

/** The view that says most about a problem. */
export const toProblem = ({ event, thread }: Problem): Move =>
  thread ? toShader(thread, { event }) : { event, tab: "state" };

export function Problems({ problems, event }: { problems: Problem[]; event: string }) {
  if (!problems.length) return null;
  return (
    <ul className="problems">
      {problems.map((problem, index) => (
        <li key={index} className={problem.kind}>
          <Tag kind={problem.kind} title={problem.kind}>
            {problem.name}
          </Tag>
          <div>
            {problem.text.replace(`${problem.name}: `, "").replace(/^broken rule /, "")}
            {problem.count !== undefined && problem.count > 1 && ` (${count(problem.count)} times)`}
            <span className="leads">
              {problem.event !== event && <EventLink event={problem.event} />}
              {problem.thread && <Link to={toProblem(problem)}>debug {problem.thread}</Link>}
              {problem.address && (
                <Address address={problem.address} more={{ event: problem.event }} />
              )}
            </span>
            {problem.advice && <div className="quiet">{problem.advice}</div>}
          </div>
        </li>
      ))}
    </ul>
  );
}
