// SPDX-License-Identifier: MIT
// The values at one step of a shader, just before its instruction runs.
import { useEffect, useRef } from "react";

import type { Shader, Step } from "../data/answers";
import { PAGE, type Parameters, usePage } from "../data/client";
import { adjust, usePlace } from "../data/place";
import { MissingRow } from "../widgets/Answer";
import { Colour } from "../widgets/Colour";
import { Choice } from "../widgets/controls";
import { classes, half, hasBit, hex, REGISTER_FORMATS } from "../widgets/format";
import { Address, Link, toImage, toShader } from "../widgets/links";
import { List } from "../widgets/List";
import { Table } from "../widgets/Table";

interface Props {
  shader: Shader;
  step: Step;
}

/** What the model puts in each register before a shader starts. */
const UNWRITTEN = 0xa5a5a5a5;

function useFormat() {
  const { as = "x32" } = usePlace();
  const format = new Map(Object.entries(REGISTER_FORMATS)).get(as) ?? String;
  return (bits: number) =>
    bits === UNWRITTEN ? <span title="0xa5a5a5a5, as every register starts">·</span> : format(bits);
}

/** `name` is as an instruction has it: u3, u3l, or du2 for a pair, which is an address. */
function Uniform({ shader, name }: { shader: Shader; name: string }) {
  const { as = "x32" } = usePlace();
  const format = useFormat();
  const number = parseInt(name.replace(/\D+/, ""));
  const [low = 0, high = 0] = shader.uniforms.slice(number);

  if (name.startsWith("d"))
    return <Address address={`0x${((BigInt(high) << 32n) | BigInt(low)).toString(16)}`} />;
  if (/\d$/.test(name)) return format(low);
  const bits = name.endsWith("h") ? low >>> 16 : low & 0xffff;
  return as.startsWith("f") ? half(bits) : as.startsWith("x") ? hex(bits, 4) : bits;
}

/** The step's whole instruction, with the values of the uniforms that it names. */
export function Instruction({ shader, step }: Props) {
  return (
    <div className="toolbar operands mono">
      <span className="quiet">next</span>
      {step.text ?? "nothing: this is the last step"}
      {[...new Set(step.text?.match(/(?<= )d?u\d+[lh]?\b/g))].map((name) => (
        <span key={name} className="read">
          {name} = <Uniform shader={shader} name={name} />
        </span>
      ))}
      <span className="push quiet">
        mask <span className="mask">{hex(step.active, 8)}</span>
      </span>
    </div>
  );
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
    // If they cannot all be in sight, an access's addresses or the result matter most.
    const heads = [...(table.current?.querySelectorAll("th.read, th.write") ?? [])];
    for (const head of [
      heads[0],
      heads.at(-1),
      table.current?.querySelector("th.access, th.write"),
    ])
      head?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [step]);

  return (
    <div className="scroll lanes-box">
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
  const { data, error } = usePage("trace", { ...thread, as: usePlace().as }, index);
  const line = data?.steps[index % PAGE];

  if (!line) return <MissingRow error={error} />;
  const results = Object.entries(line.results)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ");
  return (
    <div
      className={classes({ row: true, current: isCurrent })}
      onClick={() => adjust({ step: line.step })}
    >
      <span className="runs quiet">{line.step}</span>
      <span className="label" title={line.text}>
        {line.text}
      </span>
      <span className="results" title={results}>
        {line.level !== undefined && `level ${line.level} at `}
        {line.address && <Address address={line.address} />}
        {line.address && " "}
        {results}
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
        <Choice name="as" label="format" options={Object.keys(REGISTER_FORMATS)} />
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
        <span>· unwritten</span>
        <span className="push read">next reads</span>
        <span className="write">next writes</span>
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
