// SPDX-License-Identifier: MIT
import { useRef } from "react";

import type { Summary } from "../data/answers";
import { estimating } from "../data/client";
import { adjust, usePlace } from "../data/place";
import { useStore } from "../data/store";
import { leaveField } from "../widgets/controls";
import { plural } from "../widgets/format";
import { onKeys, useKeys } from "../widgets/keys";
import { Search } from "./Search";
import { Tree } from "./Tree";

function Estimating() {
  return useStore(estimating) ? (
    <span className="push estimating">estimating times…</span>
  ) : (
    <span className="push">times are estimates</span>
  );
}

export function Events({ summary }: { summary: Summary }) {
  const { search = "" } = usePlace();
  const input = useRef<HTMLInputElement>(null);
  const clear = () => {
    adjust({ search: undefined });
    leaveField();
  };
  // An event's name goes straight there.
  const isName = /^\d+(\.\d+){0,2}$/.test(search);
  const accept = () => {
    if (isName) adjust({ event: search, search: undefined });
    leaveField();
  };

  useKeys({ "/": () => input.current?.select(), Escape: clear });
  return (
    <nav className="events">
      <div className="toolbar">
        <input
          ref={input}
          name="search"
          type="search"
          aria-label="Search the events"
          placeholder="Search, or go to an event ( / )"
          spellCheck={false}
          autoComplete="off"
          value={search}
          onChange={(event) => adjust({ search: event.target.value })}
          onKeyDown={onKeys({ Escape: clear, Enter: accept, ArrowDown: leaveField })}
        />
      </div>
      {search.trim() && !isName ? (
        <Search key={search} text={search} />
      ) : (
        <>
          <Tree submits={summary.submits} />
          <div className="status">
            {plural(summary.submits, "submit")}
            {!summary.complete && ` in the first ${Math.floor(100 * summary.fraction)}%`}
            <Estimating />
          </div>
        </>
      )}
    </nav>
  );
}
