// SPDX-License-Identifier: MIT
import type { EventNode } from "../data/answers";
import { useQuery } from "../data/client";
import { Notice } from "../widgets/Answer";
import { count } from "../widgets/format";
import { Link } from "../widgets/links";

const LISTED = 30;

/** For a tab that has nothing to show of this event. It offers the event's children. */
export function Choose({ node, what }: { node: EventNode; what: string }) {
  const { data } = useQuery("events", node.children ? { event: node.id, limit: LISTED } : null);

  return (
    <div className="scroll choose">
      <Notice>Choose {what}.</Notice>
      {data?.events.map(({ id, kind, label }) => (
        <Link key={id} className="row" to={{ event: id }}>
          {kind} {id} <span className="quiet">{label}</span>
        </Link>
      ))}
      {data && data.total > LISTED && (
        <Notice>The tree has {count(data.total - LISTED)} more.</Notice>
      )}
    </div>
  );
}
