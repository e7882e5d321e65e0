// SPDX-License-Identifier: MIT
// Submits, commands and draws. An event's name is its position, so the tree knows where every row
// is from the number of children of each open one, and asks only for the rows in sight.
import { useCallback, useEffect, useState } from "react";

import { PAGE, usePage } from "../data/client";
import { adjust, depthOf, parentOf, usePlace } from "../data/place";
import { MissingRow } from "../widgets/Answer";
import { clamp } from "../widgets/format";
import { useKeys } from "../widgets/keys";
import { List } from "../widgets/List";
import { Row } from "./Row";

/** The number of rows under each open event. */
type Open = ReadonlyMap<string, number>;

/** Rows of siblings, with no other row between them. */
interface Run {
  parent: string;
  first: number;
  count: number;
}

const numberOf = (event: string) => Number(event.split(".").at(-1));
const childOf = (parent: string, number: number) => (parent ? `${parent}.${number}` : `${number}`);

function runsUnder(parent: string, count: number, open: Open): Run[] {
  const runs: Run[] = [];
  let first = 1;
  const children = [...open].filter(([id]) => parentOf(id) === parent && numberOf(id) <= count);

  for (const [id, rows] of children.sort(([a], [b]) => numberOf(a) - numberOf(b))) {
    runs.push({ parent, first, count: numberOf(id) - first + 1 }, ...runsUnder(id, rows, open));
    first = numberOf(id) + 1;
  }
  return [...runs, { parent, first, count: count - first + 1 }];
}

function eventAt(runs: Run[], index: number) {
  for (const run of runs) {
    if (index < run.count) return childOf(run.parent, run.first + index);
    index -= run.count;
  }
  return "";
}

function indexOf(runs: Run[], event: string) {
  let index = 0;
  for (const run of runs) {
    const within = numberOf(event) - run.first;
    if (run.parent === parentOf(event) && within >= 0 && within < run.count) return index + within;
    index += run.count;
  }
  return undefined;
}

/** Draws nothing. It tells the tree how many rows an open event has. */
function Counter({
  event,
  found,
}: {
  event: string;
  found: (event: string, rows: number) => void;
}) {
  const total = usePage("events", { event }, 0).data?.total;

  useEffect(() => {
    if (total !== undefined) found(event, total);
  }, [event, total, found]);
  return null;
}

function TreeRow({ event, ...rest }: { event: string; isOpen: boolean; toggle: () => void }) {
  const index = numberOf(event) - 1;
  const { data, error } = usePage("events", { event: parentOf(event) }, index);
  const node = data?.events[index % PAGE];
  return node ? (
    <Row node={node} depth={depthOf(event) - 1} {...rest} />
  ) : (
    <MissingRow error={error} />
  );
}

export function Tree({ submits }: { submits: number }) {
  const { event = "" } = usePlace();
  const [open, setOpen] = useState<Open>(new Map());
  const runs = runsUnder("", submits, open);
  const total = runs.reduce((sum, run) => sum + run.count, 0);
  const current = indexOf(runs, event);

  // Until its children are counted, an open event has one row, which waits or shows the error.
  const expand = useCallback((id: string) => {
    if (!/^[1-9]\d*(\.[1-9]\d*)?$/.test(id)) return;
    setOpen((old) => (old.has(id) ? old : new Map(old).set(id, 1)));
  }, []);
  const collapse = (id: string) =>
    setOpen(new Map([...open].filter(([other]) => !`${other}.`.startsWith(`${id}.`))));
  const found = useCallback((id: string, rows: number) => {
    setOpen((old) => (old.has(id) ? new Map(old).set(id, rows) : old));
  }, []);
  const choose = (index: number) => adjust({ event: eventAt(runs, clamp(index, 0, total - 1)) });
  const inward = () => (open.get(event) ? choose((current ?? 0) + 1) : expand(event));
  const outward = () =>
    open.has(event) ? collapse(event) : adjust({ event: parentOf(event) || event });

  useEffect(() => {
    expand(parentOf(parentOf(event)));
    expand(parentOf(event));
  }, [event, expand]);
  useKeys({
    j: () => choose((current ?? -1) + 1),
    k: () => choose((current ?? 1) - 1),
    l: inward,
    h: outward,
  });

  return (
    <>
      {[...open.keys()].map((id) => (
        <Counter key={id} event={id} found={found} />
      ))}
      <List
        className="tree"
        role="tree"
        aria-label="Events"
        total={total}
        current={current}
        choose={choose}
        keys={{ ArrowRight: inward, ArrowLeft: outward }}
        row={(index) => {
          const id = eventAt(runs, index);
          const toggle = () => (open.has(id) ? collapse(id) : expand(id));
          return <TreeRow key={id} event={id} isOpen={open.has(id)} toggle={toggle} />;
        }}
      />
    </>
  );
}
