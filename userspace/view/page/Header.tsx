// SPDX-License-Identifier: MIT
import { useEffect, useRef, useState } from "react";

import type { Summary } from "./data/answers";
import { busy, useQuery } from "./data/client";
import { adjust, usePlace } from "./data/place";
import { useStore } from "./data/store";
import { Tag } from "./widgets/controls";
import { baseName } from "./widgets/format";
import { useKeys } from "./widgets/keys";

const POLL_MS = 300;
const NAME_CHARS = 48;

interface Report {
  what?: string;
  fraction?: number;
}

/** Appears only when the work takes a while. */
function Progress() {
  const isBusy = useStore(busy);
  const [report, setReport] = useState<Report>();

  useEffect(() => {
    if (!isBusy) return undefined;
    const stop = new AbortController();
    const timer = setInterval(() => {
      fetch("progress", { signal: stop.signal })
        .then((response) => response.json() as Promise<Report>)
        .then(setReport, () => undefined); // the query itself will tell of a lost server
    }, POLL_MS);
    return () => {
      clearInterval(timer);
      stop.abort();
      setReport(undefined);
    };
  }, [isBusy]);

  const fraction = report?.fraction ?? -1;
  return (
    <span className="progress push" role="status" aria-busy={isBusy}>
      {report && (report.what ?? "working")}
      {report && (fraction < 0 ? <progress /> : <progress key="known" value={fraction} />)}
    </span>
  );
}

const KEYS = {
  Anywhere: [
    ["j k", "next and previous event"],
    ["l h", "open and close an event"],
    ["/", "search; Esc ends it"],
    ["1 … 8", "choose a tab"],
    ["o", "the other capture"],
    ["t", "light or dark"],
  ],
  "Pictures and geometry": [
    ["+ - 0", "zoom in, zoom out, fit"],
    ["f", "flip"],
    ["] [", "next and previous image"],
    [". ,", "next and previous level"],
    ["← ↑ → ↓", "move the chosen pixel"],
  ],
  Shader: [
    ["n p", "the thread's next and previous step"],
    ["N P", "the same, with steps that it sits out"],
    ["c r", "run on, or back, to a breakpoint"],
    ["b", "set or clear a breakpoint here"],
    ["g G", "first and last step"],
  ],
};

function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.showModal();

  useKeys({ "?": show });
  return (
    <>
      <button onClick={show} title="Keys (?)">
        keys
      </button>
      <dialog ref={dialog} aria-label="Keys" onClick={() => dialog.current?.close()}>
        {Object.entries(KEYS).map(([title, rows]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {rows.map(([keys = "", action]) => (
                <div key={keys}>
                  <dt>
                    {keys.split(" ").map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}
                  </dt>
                  <dd>{action}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </dialog>
    </>
  );
}

function Theme() {
  const { theme } = usePlace();
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const change = () => adjust({ theme: isDark ? "light" : "dark" });

  useEffect(() => {
    document.documentElement.style.colorScheme = theme ?? "";
  }, [theme]);
  useKeys({ t: change });
  return (
    <button onClick={change} title="Light or dark (t)">
      theme
    </button>
  );
}

export function CaptureName({ capture }: { capture: number }) {
  const summary = useQuery("summary", { capture, milliseconds: 1 }).data;
  const other = useQuery(
    "summary",
    summary?.captures === 2 ? { capture: 3 - capture, milliseconds: 1 } : null,
  ).data;
  const path = summary?.name ?? "";
  // Its folder matters only if that is all that tells the two apart.
  const name = other && baseName(other.name) === baseName(path) ? path : baseName(path);

  return (
    <span title={path}>{name.length > NAME_CHARS ? `…${name.slice(-NAME_CHARS)}` : name}</span>
  );
}

function Captures() {
  const current = Number(usePlace().capture ?? 1);

  useKeys({ o: () => adjust({ capture: 3 - current }) });
  return (
    <span className="group" role="group" aria-label="capture">
      {[1, 2].map((capture) => (
        <button
          key={capture}
          aria-pressed={capture === current}
          onClick={() => adjust({ capture })}
        >
          <CaptureName capture={capture} />
        </button>
      ))}
    </span>
  );
}

export function Header({ summary }: { summary?: Summary }) {
  return (
    <header>
      <img src="icon.svg" alt="agxkit" />
      {summary?.captures === 2 ? (
        <Captures />
      ) : (
        <h1>
          <CaptureName capture={1} />
        </h1>
      )}
      <span className="quiet">
        {summary?.chip}{" "}
        {summary?.device &&
          `recorded on ${summary.device.replace(/^model/, "agxkit's software $&")}`}
      </span>
      {summary?.core_dump && <Tag>core dump</Tag>}
      {summary?.cut_short && <Tag kind="finding">cut short</Tag>}
      {summary?.gaps && <Tag kind="finding">has gaps</Tag>}
      {summary && summary.notes.length > 0 && (
        <details className="notes">
          <summary>notes ({summary.notes.length})</summary>
          <pre>{summary.notes.join("\n")}</pre>
        </details>
      )}
      <Progress />
      <Theme />
      <Help />
    </header>
  );
}
