// SPDX-License-Identifier: MIT
import type { Value } from "../data/answers";
import { brief, exact } from "./format";

const ONE_CHANNEL = ["depth", "stencil", "overdraw", "cost"];

interface Props {
  value: Value[];
  /** Whose value it is, since not all are colours. */
  image?: string;
  /** Without a swatch, for channels that do not make one colour. */
  isPlain?: boolean;
  write?: (value: Value) => string;
}

/** The exact values are in its tooltip, however they are written. */
export function Colour({ value, image = "", isPlain, write = brief }: Props) {
  const shown = ONE_CHANNEL.includes(image) ? value.slice(0, 1) : value;
  const rgb = value.slice(0, 3).map((channel) => (Number(channel) || 0) * 255);

  return (
    <span className="colour mono" title={shown.map(exact).join(" ")}>
      {shown.length > 1 && !isPlain && (
        <span className="swatch" style={{ background: `rgb(${rgb.join(" ")})` }} />
      )}
      {shown.map(write).join(" ")}
    </span>
  );
}
