// SPDX-License-Identifier: MIT
import type { EventNode } from "../data/answers";
import { useQuery } from "../data/client";
import { depthOf, parentOf, usePlace } from "../data/place";
import { Choose } from "../events/Choose";
import { Answer } from "../widgets/Answer";
import { Field, Pager } from "../widgets/controls";
import { Lines } from "../widgets/Lines";
import { Export } from "../widgets/links";

const LIMITS = { state: 2000, stream: 200 };

function Listing({
  name,
  event,
  around,
}: {
  name: keyof typeof LIMITS;
  event: string;
  around?: string;
}) {
  const { offset, filter } = usePlace();
  const parameters = { event, ...(offset ? { offset } : { around }), limit: LIMITS[name] };
  const listing = useQuery(name, parameters);

  return (
    <>
      <div className="toolbar">
        <Field name="filter" isLive chars={24} placeholder="only lines with this text" />
        {listing.data && <Pager {...listing.data} limit={LIMITS[name]} />}
        <Export name={name} parameters={parameters} />
      </div>
      <Answer to={listing}>{({ lines }) => <Lines lines={lines} filter={filter} />}</Answer>
    </>
  );
}

export function State({ node }: { node: EventNode }) {
  return <Listing name="state" event={node.id} />;
}

export function Stream({ node }: { node: EventNode }) {
  if (node.kind === "submit")
    return <Choose node={node} what="a command to see its control stream" />;
  if (depthOf(node.id) === 2) return <Listing name="stream" event={node.id} />;
  return <Listing name="stream" event={parentOf(node.id)} around={node.id} />;
}
