// SPDX-License-Identifier: MIT
import { useEffect, useState } from "react";

import type { EventNode } from "../data/answers";
import { useQuery } from "../data/client";
import { adjust, usePlace } from "../data/place";
import { Failure } from "../widgets/Answer";
import { clamp, plural } from "../widgets/format";
import { useKeys } from "../widgets/keys";
import { List } from "../widgets/List";
import { Row } from "./Row";

const BATCH = 1000;
// A search replays submits, so it goes on in slices, between which other questions get their turn.
const SLICE_MS = 300;

/** The events that match, as they are found. It pauses after each batch. */
export function Search({ text }: { text: string }) {
  const { event } = usePlace();
  const [before, setBefore] = useState<{ events: EventNode[]; from?: string }>({ events: [] });
  const [wanted, setWanted] = useState(BATCH);
  const slice = useQuery("search", {
    text,
    from: before.from,
    limit: BATCH,
    milliseconds: SLICE_MS,
  });
  const last = slice.loading ? undefined : slice.data;
  const events = [...before.events, ...(last?.events ?? [])];
  const isPaused = last?.next !== undefined && events.length >= wanted;
  const current = events.findIndex((node) => node.id === event);
  const choose = (index: number) =>
    adjust({ event: events[clamp(index, 0, events.length - 1)]?.id ?? event });

  useEffect(() => {
    if (last?.next && !isPaused)
      setBefore((old) => ({ events: [...old.events, ...last.events], from: last.next }));
  }, [last, isPaused]);
  useKeys({ j: () => choose(current + 1), k: () => choose(current - 1) });

  if (slice.error) return <Failure text={slice.error} />;
  return (
    <>
      <List
        className="tree"
        role="tree"
        aria-label="Events that match"
        total={events.length}
        current={current}
        choose={choose}
        row={(index) => events[index] && <Row key={index} node={events[index]} />}
      />
      <div className={slice.loading ? "status searching" : "status"}>
        {plural(events.length, "match", "matches")}
        {slice.loading && ` so far, searching from event ${before.from ?? 1}`}
        {isPaused && <button onClick={() => setWanted(events.length + BATCH)}>find more</button>}
      </div>
    </>
  );
}
