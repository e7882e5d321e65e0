// SPDX-License-Identifier: MIT
import { useEffect } from "react";

import type { EventNode, Summary } from "./data/answers";
import { refresh, useEstimated, useQuery } from "./data/client";
import { go, usePlace } from "./data/place";
import { Events } from "./events/Events";
import { Opening } from "./events/Opening";
import { Problems } from "./events/Problems";
import { Header } from "./Header";
import { Compare } from "./panels/Compare";
import { Geometry } from "./panels/Geometry";
import { Memory } from "./panels/Memory";
import { Pictures } from "./panels/Pictures";
import { Resources } from "./panels/Resources";
import { ShaderPanel } from "./panels/Shader";
import { State, Stream } from "./panels/State";
import { Answer, Failure, Guard } from "./widgets/Answer";
import { Tag } from "./widgets/controls";
import { baseName, duration } from "./widgets/format";
import { useKeys } from "./widgets/keys";
import { Link } from "./widgets/links";

// The capture is read in slices, between which other questions get their turn.
const SLICE_MS = 300;

const PANELS = Object.entries({
  state: State,
  stream: Stream,
  resources: Resources,
  pictures: Pictures,
  geometry: Geometry,
  shader: ShaderPanel,
  memory: Memory,
  compare: Compare,
});

function Estimate({ node }: { node: EventNode }) {
  const { estimated_ns } = useEstimated(node);
  return estimated_ns !== undefined && `about ${duration(estimated_ns)}`;
}

function Selection({ event, summary }: { event: string; summary: Summary }) {
  const { tab = "state" } = usePlace();
  const detail = useQuery("event", { event });
  const panels = PANELS.filter(([name]) => name !== "compare" || summary.captures > 1);
  const [chosen, Panel] = panels.find(([name]) => name === tab) ?? ["state", State];

  useKeys(Object.fromEntries(panels.map(([name], index) => [index + 1, () => go({ tab: name })])));

  return (
    <Answer to={detail}>
      {(node) => (
        <>
          <div className="title">
            <h2>
              <span className={`kind ${node.kind}`}>{node.kind}</span> {node.id}
            </h2>
            <span className="label">{node.label}</span>
            {node.status && node.status !== "ok" && <Tag kind="fault">{node.status}</Tag>}
            <span className="quiet push">
              {node.process} <Estimate node={node} />
            </span>
          </div>
          <Problems problems={node.problems} event={node.id} />
          <div className="tabs" role="tablist">
            {panels.map(([name], index) => (
              <Link key={name} to={{ tab: name }} role="tab" aria-selected={name === chosen}>
                {name} <kbd>{index + 1}</kbd>
              </Link>
            ))}
          </div>
          <section className={`panel ${chosen}`} role="tabpanel">
            <Guard key={chosen}>
              <Panel node={node} />
            </Guard>
          </section>
        </>
      )}
    </Answer>
  );
}

export function App() {
  const { event, capture } = usePlace();
  const { data: summary, error } = useQuery("summary", { milliseconds: SLICE_MS });

  useEffect(() => {
    if (!summary) return;
    document.title = `${baseName(summary.name)} – agxkit`;
    refresh(/^api\/events\.json\?(?!.*event=)/); // the list of submits has grown
    if (!summary.complete) refresh(new RegExp(`^api/summary.*milliseconds=${SLICE_MS}`));
  }, [summary]);

  return (
    <>
      <Header summary={summary} />
      {error && <Failure text={error} />}
      {summary?.damage && <Failure text={`${summary.damage}. What came before that is shown.`} />}
      {summary && (
        <div className="columns">
          <Events key={capture} summary={summary} />
          <main>
            {event ? <Selection event={event} summary={summary} /> : <Opening summary={summary} />}
          </main>
        </div>
      )}
    </>
  );
}
