// SPDX-License-Identifier: MIT
import type { AnchorHTMLAttributes } from "react";

import type { Answers } from "../data/answers";
import { type Format, type Parameters, urlOf } from "../data/client";
import { go, hashOf, type Move, usePlace } from "../data/place";

export function Link({ to, ...rest }: { to: Move } & AnchorHTMLAttributes<HTMLAnchorElement>) {
  const follow = (event: React.MouseEvent) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return <a {...rest} href={hashOf(usePlace(), to)} onClick={follow} />;
}

export const toMemory = (address: string, more: Move = {}): Move => ({
  tab: "memory",
  address,
  cell: undefined,
  type: undefined,
  columns: undefined,
  stride: undefined,
  ...more,
});

export const toShader = (thread: string | undefined, more: Move = {}): Move => ({
  tab: "shader",
  thread,
  run: undefined,
  step: undefined,
  touch: undefined,
  ...more,
});

export const toImage = (image: string, more: Move = {}): Move => ({
  tab: "pictures",
  image,
  level: undefined,
  layer: undefined,
  sample: undefined,
  min: undefined,
  max: undefined,
  ...more,
});

export function Address(props: { address: string; more?: Move; children?: string }) {
  const { address, more, children = address } = props;
  return (
    <Link className="mono" to={toMemory(address, more)}>
      {children}
    </Link>
  );
}

export function EventLink({ event }: { event: string }) {
  return <Link to={{ event }}>{event}</Link>;
}

const FORMAT_NAMES = { txt: "text", json: "JSON", png: "PNG", bin: "raw" };

interface ExportProps {
  name: keyof Answers;
  parameters: Parameters;
  formats?: Format[];
}

/** The same answer as `agxkit query` gives it. */
export function Export({ name, parameters, formats = ["txt", "json"] }: ExportProps) {
  return (
    <span className="export">
      {formats.map((format) => {
        const url = urlOf(name, format, parameters);
        const command = `agxkit query CAPTURE ${name} ${url.replace(/.*\?/, "").replaceAll("&", " ")}`;
        return (
          <a key={format} href={url} download={`${name}.${format}`} title={command}>
            {FORMAT_NAMES[format]}
          </a>
        );
      })}
    </span>
  );
}
