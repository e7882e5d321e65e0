// SPDX-License-Identifier: MIT
// The shader debugger: its controls and its code. Registers.tsx has the values beside them.
import { useRef, useState } from "react";

import type { EventNode, Shader, Step } from "../data/answers";
import { ask, messageOf, type Parameters, useQuery } from "../data/client";
import { adjust, currentPlace, usePlace } from "../data/place";
import { Choose } from "../events/Choose";
import { Answer, Failure } from "../widgets/Answer";
import { Field } from "../widgets/controls";
import { clamp, classes, count } from "../widgets/format";
import { useKeys } from "../widgets/keys";
import { Export } from "../widgets/links";
import { List } from "../widgets/List";
import { Instruction, Registers, Texels } from "./Registers";

const breakpointsIn = (text?: string) => text?.split(",") ?? [];

function toggleBreakpoint(pc: string) {
  const old = breakpointsIn(currentPlace().breakpoints);
  adjust({
    breakpoints: (old.includes(pc) ? old.filter((one) => one !== pc) : [...old, pc]).join(),
  });
}

function Code({ shader, pc }: { shader: Shader; pc?: string }) {
  const breakpoints = breakpointsIn(usePlace().breakpoints);

  return (
    <List
      className="code mono wide"
      aria-label="Code"
      total={shader.code.length}
      current={shader.code.findIndex((line) => line.pc === pc)}
      head={
        <>
          <span className="gutter" />
          <span className="address">pc</span>
          <span className="runs">runs</span>
          instruction
        </>
      }
      row={(index) => {
        const line = shader.code[index];
        return (
          line && (
            <div
              key={index}
              className={classes({ row: true, current: line.pc === pc, quiet: !line.runs })}
            >
              <button
                className="gutter"
                tabIndex={-1}
                title="Set or clear a breakpoint"
                aria-pressed={breakpoints.includes(line.pc)}
                onClick={() => toggleBreakpoint(line.pc)}
              />
              <span className="address quiet">{line.pc}</span>
              <span className="runs quiet">{line.runs > 0 && count(line.runs)}</span>
              <span className="instruction" title={line.text}>
                {line.text}
              </span>
              {line.target && <span className="quiet">→ {line.target}</span>}
            </div>
          )
        );
      }}
    />
  );
}

function Controls({ thread, shader, step }: { thread: Parameters; shader: Shader; step: Step }) {
  const [error, setError] = useState<string>();
  const moves = useRef(Promise.resolve());

  // Each move starts where the one before it ended, however fast the keys come.
  const move = (destination: (from: number) => number | Promise<number>) => () => {
    moves.current = moves.current
      .then(() => destination(Number(currentPlace().step ?? step.step)))
      .then((next) => adjust({ step: clamp(next, 0, shader.steps), touch: undefined }))
      .then(
        () => setError(undefined),
        (reason: unknown) => setError(messageOf(reason)),
      );
  };
  const seek = (to: string, breakpoints?: string) =>
    move(async (from) => (await ask("step", { ...thread, step: from, to, breakpoints })).step);
  const { breakpoints } = usePlace();
  const [first, last] = [move(() => 0), move(() => shader.steps)];
  const buttons = [
    { key: "g", text: "first", title: "Go to the first step", act: first },
    {
      key: "r",
      text: "◀◀ run",
      title: "Run back to a breakpoint",
      act: breakpoints ? seek("previous", breakpoints) : first,
    },
    { key: "p", text: "◀ step", title: "Go to the thread's previous step", act: seek("previous") },
    { key: "n", text: "step ▶", title: "Go to the thread's next step", act: seek("next") },
    {
      key: "c",
      text: "run ▶▶",
      title: "Run on to a breakpoint",
      act: breakpoints ? seek("next", breakpoints) : last,
    },
    { key: "G", text: "last", title: "Go to the last step", act: last },
  ];

  useKeys({
    ...Object.fromEntries(buttons.map(({ key, act }) => [key, act])),
    N: move((from) => from + 1),
    P: move((from) => from - 1),
    b: () => step.pc && toggleBreakpoint(step.pc),
  });
  return (
    <div className="toolbar">
      <span className="group">
        {buttons.map(({ key, text, title, act }) => (
          <button key={key} title={`${title} (${key})`} onClick={act}>
            {text}
          </button>
        ))}
      </span>
      <Field name="step" chars={7} value={String(step.step)} also={{ touch: undefined }} />
      <span className="quiet steps">of {count(shader.steps)}</span>
      <input
        type="range"
        aria-label="step"
        max={shader.steps}
        value={usePlace().step ?? step.step}
        onChange={(event) => adjust({ step: event.target.value, touch: undefined })}
      />
      {error && <Failure text={error} />}
    </div>
  );
}

const ENDS = {
  stopped: "",
  fault: "The SIMD group faults at its last step.",
  truncated: "The SIMD group ran on after the last step that is kept. The counts stop there too.",
};

function Debugger({ thread, shader }: { thread: Parameters; shader: Shader }) {
  const { step: chosen, touch } = usePlace();
  // It opens at the access that a link names, or else where the thread went wrong.
  const usual = shader.end === "stopped" ? 0 : Math.max(shader.steps - 1, 0);
  const start = touch ? { step: 0, to: "next", address: touch } : { step: usual };
  const parameters = { ...thread, ...(chosen ? { step: chosen } : start) };

  return (
    <Answer to={useQuery("step", parameters)}>
      {(step) => (
        <>
          <Controls thread={thread} shader={shader} step={step} />
          <Instruction shader={shader} step={step} />
          <div className="columns">
            <div className="stack">
              <Code shader={shader} pc={step.pc} />
              <Texels shader={shader} step={step} />
            </div>
            <Registers thread={thread} shader={shader} step={step} />
          </div>
        </>
      )}
    </Answer>
  );
}

export function ShaderPanel({ node }: { node: EventNode }) {
  const place = usePlace();
  const thread = { event: node.id, thread: place.thread, run: place.run };
  const shader = useQuery("shader", node.kind === "submit" ? null : thread);
  const anew = { step: undefined, touch: undefined };

  if (node.kind === "submit")
    return <Choose node={node} what="a draw or a launch to step through its shaders" />;
  return (
    <>
      <div className="toolbar">
        <Field
          name="thread"
          chars={22}
          value={place.thread ?? shader.data?.thread}
          also={{ ...anew, run: undefined }}
        />
        <Field name="run" label="invocation" chars={2} placeholder="0" also={anew} />
        {shader.data && ENDS[shader.data.end] ? (
          <span className="failure end label" title={shader.data.fault}>
            {ENDS[shader.data.end]}
          </span>
        ) : (
          <span className="quiet label">
            vertex:ID,INSTANCE · fragment:X,Y · compute:X,Y,Z · tile:X,Y · preshader
          </span>
        )}
        <Export name="trace" parameters={{ ...thread, limit: 10_000 }} />
      </div>
      <Answer to={shader}>{(data) => <Debugger thread={thread} shader={data} />}</Answer>
      {shader.error && Boolean(node.children) && <Choose node={node} what="one of these" />}
    </>
  );
}
