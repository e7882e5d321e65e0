// SPDX-License-Identifier: MIT
// The values at one step of a shader, just before its instruction runs.
import { useEffect, useRef } from "react";

import type { Shader, Step } from "../data/answers";
import { PAGE, type Parameters, usePage } from "../data/client";
import { adjust, usePlace } from "../data/place";
import { MissingRow } from "../widgets/Answer";
import { Colour } from "../widgets/Colour";
import { Choice } from "../widgets/controls";
import { classes, hasBit, hex, REGISTER_FORMATS } from "../widgets/format";
import { Address, Link, toImage, toShader } from "../widgets/links";
import { List } from "../widgets/List";
import { Table } from "../widgets/Table";

interface Props {
  shader: Shader;
  step: Step;
}

function useFormat() {
  const { as = "x32" } = usePlace();
  return new Map(Object.entries(REGISTER_FORMATS)).get(as) ?? String;
}

const roleOf = (step: Step, register: number) =>
  classes({
    read: step.reads.includes(register),
    write: step.writes.includes(register),
    changed: step.changed.includes(register),
  });

/** A row for each lane, so that all 32 are in sight. */
function Lanes({ shader, step }: Props) {
  const format = useFormat();
  const table = useRef<HTMLTableElement>(null);
  const { access } = step;

  useEffect(() => {
    // An access's addresses come before the registers, and matter more.
    const head =
      table.current?.querySelector("th.access, th.write") ??
      table.current?.querySelector("th.read");
    head?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [step]);

  return (
    <div className="scroll lanes-box">
      {" "}
      <table ref={table} className="lanes mono">
        <thead>
          <tr>
            <th>
              <span className="lane">lane</span>thread
            </th>
            {access && <th className="access">{`${access.space} ${access.kind}`}</th>}
            {step.registers.map((_, register) => (
              <th key={register} className={roleOf(step, register)}>
                r{register}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shader.lanes.map((thread, lane) => {
            const address = access?.addresses[lane];
            return (
              <tr
                key={lane}
                className={classes({
                  current: lane === shader.lane,
                  idle: !hasBit(step.active, lane),
                })}
              >
                <th>
                  <span className="lane">{lane}</span>
                  {thread && (
                    <Link to={toShader(thread, { step: step.step })}>
                      {thread.replace(/.*:/, "")}
                    </Link>
                  )}
                  {hasBit(shader.helpers, lane) && " helper"}
                </th>
                {access && (
                  <td className="access">
                    {address && access.space === "device" ? <Address address={address} /> : address}
                  </td>
                )}
                {step.registers.map((values, register) => (
                  <td key={register} className={roleOf(step, register)} data-register={register}>
                    {thread && format(values[lane] ?? 0)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

function OneThread({ shader, step }: Props) {
  const format = useFormat();
  const cell = (name: string, bits: number, className?: string) => (
    <div key={name} className={className}>
      <dt>{name}</dt>
      <dd>{format(bits)}</dd>
    </div>
  );

  return (
    <div className="scroll padded">
      <h3>Registers of {shader.thread}</h3>
      <dl className="registers mono">
        {step.registers.map((values, index) =>
          cell(`r${index}`, values[shader.lane] ?? 0, roleOf(step, index)),
        )}
      </dl>
      <h3>Uniforms</h3>
      <dl className="registers mono">
        {shader.uniforms.map((bits, index) => cell(`u${index}`, bits))}
      </dl>
    </div>
  );
}

function TraceRow({
  thread,
  index,
  isCurrent,
}: {
  thread: Parameters;
  index: number;
  isCurrent: boolean;
}) {
  const { data, error } = usePage("trace", thread, index);
  const line = data?.steps[index % PAGE];

  if (!line) return <MissingRow error={error} />;
  return (
    <div
      className={classes({ row: true, current: isCurrent })}
      onClick={() => adjust({ step: line.step })}
    >
      <span className="runs quiet">{line.step}</span>
      <span className="label" title={line.text}>
        {line.text}
      </span>
      <span className="results" title={line.results}>
        {line.results}
      </span>
    </div>
  );
}

export function Registers({ thread, shader, step }: Props & { thread: Parameters }) {
  const { pane } = usePlace();

  return (
    <div className="stack values">
      <div className="toolbar">
        <Choice name="pane" label="values" options={["lanes", "thread", "trace"]} />
        {pane !== "trace" && (
          <Choice name="as" label="format" options={Object.keys(REGISTER_FORMATS)} />
        )}
        <span className="push quiet">
          mask <span className="mask mono">{hex(step.active, 8)}</span>
        </span>
      </div>
      {pane === "trace" ? (
        <List
          className="trace mono"
          aria-label="Trace"
          total={shader.steps}
          current={step.step}
          choose={(index) => adjust({ step: index })}
          row={(index) => (
            <TraceRow key={index} thread={thread} index={index} isCurrent={index === step.step} />
          )}
        />
      ) : pane === "thread" ? (
        <OneThread shader={shader} step={step} />
      ) : (
        <Lanes shader={shader} step={step} />
      )}
      <div className="status legend">
        <span>Before the instruction runs</span>
        <span className="push read">reads</span>
        <span className="write">writes</span>
        <span className="changed">just changed</span>
      </div>
    </div>
  );
}

export function Texels({ shader, step }: Props) {
  const texels = step.texels?.filter(({ lane }) => lane === shader.lane) ?? [];

  if (!texels.length) return null;
  return (
    <div className="texels scroll padded">
      <h3>Texels that lane {shader.lane} reads</h3>
      <Table
        className="read-texels"
        heads={["level", "layer", "texel", "address", "value"]}
        items={texels}
        cells={({ image, level, layer, sample, x, y, address, value }) => [
          level,
          layer,
          <Link to={toImage(image, { level, layer, sample, x, y })}>
            {x}, {y}
          </Link>,
          address && <Address address={address} />,
          <Colour value={value} />,
        ]}
      />
    </div>
  );
}
