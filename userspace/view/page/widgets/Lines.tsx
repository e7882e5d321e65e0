// SPDX-License-Identifier: MIT
// Decoded words and instructions, as `agxkit decode` prints them, with their pointers as links.
import { useState } from "react";

import type { Line } from "../data/answers";
import { usePlace } from "../data/place";
import { Notice } from "./Answer";
import { classes, REGISTER_FORMATS } from "./format";
import { Address, Link, toMemory } from "./links";

/** The line's own text, in which each field is found in turn. A flag is there by its name alone. */
export function Fields({ line, marked = [] }: { line: Line; marked?: string[] }) {
  const [head = ""] = line.text.split(" ");
  let done = head.length;

  const fields = line.fields.map(({ name, value, link }, index) => {
    const shown = value === "true" ? name.replace(/.*\./, "") : value;
    const key = line.text.startsWith(` ${name}=`, done) ? name.length + 2 : 0;
    const at = line.text.indexOf(shown, done + key);
    if (at < 0) return null;
    const before = line.text.slice(done, at);
    done = at + shown.length;
    return (
      <span key={index} className={classes({ field: true, marked: marked.includes(name) })}>
        <i>{before}</i>
        {link ? <Link to={toMemory(link)}>{shown}</Link> : shown}
      </span>
    );
  });
  return (
    <span className="fields">
      <b>{head}</b>
      {fields}
      {line.text.slice(done)}
    </span>
  );
}

/** Shaders name uniforms by word, and often hold floats in them. */
function Uniforms({ line: { fields } }: { line: Line }) {
  const [first, ...words] = fields.map(({ value }) => Number(value));
  if (first === undefined || first % 2) return null;
  const names = words.map((_, index) => `u${first / 2 + index}`);
  const floats = words.map((bits, index) => `${names[index]} = ${REGISTER_FORMATS.f32?.(bits)}`);
  return (
    <span className="tag quiet" title={["As floats:", ...floats].join("\n")}>
      {names.length > 1 ? `${names[0]} to ${names.at(-1)}` : names[0]}
    </span>
  );
}

const reveal = (element: Element | null) => element?.scrollIntoView({ block: "nearest" });
const inWords = (bytes: string) => bytes.replace(/.{8}(?=.)/g, "$& ");

/** Each line by its name, and its number among those of that name. */
function byKey(lines: Line[]) {
  const seen = new Map<string, number>();
  return new Map(
    lines.map((line) => {
      seen.set(line.name, (seen.get(line.name) ?? 0) + 1);
      return [`${line.name} ${seen.get(line.name) ?? 0}`, line];
    }),
  );
}

/** Addresses differ from run to run, so they do not count. */
const differingFields = (line: Line, other?: Line) =>
  line.fields
    .filter(
      ({ name, value, link }) =>
        !link && !other?.fields.some((each) => each.name === name && each.value === value),
    )
    .map(({ name }) => name);

interface RowProps {
  line: Line;
  marked?: string[];
  isFolded: boolean;
  fold?: () => void;
}

function Row({ line, marked, isFolded, fold }: RowProps) {
  const isCurrent = usePlace().event === line.event;
  return (
    <div
      ref={isCurrent ? reveal : null}
      className={classes({ line: true, current: isCurrent, bad: line.problem })}
    >
      <span className="quiet">{line.address && <Address address={line.address} />}</span>
      <span className="text" style={{ paddingLeft: `${2 * line.depth + 2}ch` }}>
        {fold && (
          <button className="fold" aria-label="fold" aria-expanded={!isFolded} onClick={fold} />
        )}
        <Fields line={line} marked={marked} />
        {line.name === "uniforms" && <Uniforms line={line} />}
        {line.event && (
          <Link className="tag" to={{ event: line.event }}>
            event {line.event}
          </Link>
        )}
        {line.gpu_written && line.address && (
          <Link className="tag written" to={toMemory(line.address)} title="Find who wrote it">
            written by the GPU
          </Link>
        )}
        {line.problem && <span className="failure"> {line.problem}</span>}
      </span>
      <span className="bytes" title="The bytes, in the order of memory">
        {line.bytes && inWords(line.bytes)}
      </span>
    </div>
  );
}

/** A line folds the deeper ones that follow it. A filter shows what matches, folded or not. What `others` lacks is marked. */
export function Lines({
  lines,
  others,
  filter = "",
}: {
  lines: Line[];
  others?: Line[];
  filter?: string;
}) {
  const [folded, setFolded] = useState<string[]>([]);
  const partners = others && byKey(others);
  let hiddenBelow = Infinity;

  // The same word of another draw has the same key, and so stays folded.
  const rows = [...byKey(lines)].map(([key, line], index) => {
    const canFold = !filter && (lines[index + 1]?.depth ?? 0) > line.depth;
    const isFolded = canFold && folded.includes(key);
    const fold = () => setFolded(isFolded ? folded.filter((one) => one !== key) : [...folded, key]);

    if (line.depth > hiddenBelow || !line.text.toLowerCase().includes(filter.toLowerCase()))
      return null;
    hiddenBelow = isFolded ? line.depth : Infinity;
    return (
      <Row
        key={key}
        line={line}
        marked={partners && differingFields(line, partners.get(key))}
        isFolded={isFolded}
        fold={canFold ? fold : undefined}
      />
    );
  });
  if (filter && !rows.some(Boolean)) return <Notice>No line here has “{filter}”.</Notice>;
  return <div className="lines scroll mono">{rows}</div>;
}
