// SPDX-License-Identifier: MIT
// A list of any length, of which only the rows in sight exist.
import { type HTMLAttributes, type ReactNode, useLayoutEffect, useRef, useState } from "react";

import { clamp, range } from "./format";
import { onKeys } from "./keys";
import { useSize } from "./size";

const ROW_PX = 22;
// Browsers limit an element's height. In a longer list, the scroll bar moves the rows faster.
const MAX_HEIGHT_PX = 8_000_000;

interface Props extends HTMLAttributes<HTMLDivElement> {
  total: number;
  /** Gives an element with a key. */
  row: (index: number) => ReactNode;
  rowPx?: number;
  head?: ReactNode;
  /** The row to keep in sight. The arrow keys ask `choose` for another. */
  current?: number;
  choose?: (index: number) => void;
  keys?: Record<string, () => void>;
}

export function List(props: Props) {
  const { total, row, rowPx = ROW_PX, head, current, choose, keys, className, ...rest } = props;
  const ref = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  const headPx = head ? ROW_PX : 0;
  const height = Math.max(useSize(ref).height - headPx, 0);
  const spacer = Math.min(total * rowPx, MAX_HEIGHT_PX);
  const speed = spacer > height ? (total * rowPx - height) / (spacer - height) : 1;
  const top = clamp(scrolled, 0, spacer - height) * speed;
  const first = Math.floor(top / rowPx);
  const page = Math.floor(height / rowPx);
  const isLaidOut = height > 0 && current !== undefined && current >= 0 && current < total;

  // Only a new current row scrolls the list. One that is just out of sight comes to the edge.
  const reveal = useRef<() => void>();
  reveal.current = () => {
    if (!ref.current || !isLaidOut) return;
    const at = current * rowPx;
    const nearest = clamp(top, at + rowPx - height, at);
    if (nearest === top) return;
    ref.current.scrollTop =
      (Math.abs(nearest - top) > 3 * rowPx ? at - height / 3 : nearest) / speed;
    setScrolled(ref.current.scrollTop);
  };
  useLayoutEffect(() => reveal.current?.(), [current, isLaidOut]);

  const by = (rows: number) =>
    choose && (() => choose(clamp((current ?? -1) + rows, 0, total - 1)));

  return (
    <div
      {...rest}
      ref={ref}
      className={`list ${className ?? ""}`}
      tabIndex={0}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
      onKeyDown={onKeys({
        ArrowUp: by(-1),
        ArrowDown: by(1),
        PageUp: by(-page),
        PageDown: by(page),
        Home: by(-total),
        End: by(total),
        ...keys,
      })}
    >
      <div style={{ height: spacer + headPx }}>
        <div className="window" style={{ height: Math.min(height, spacer) + headPx }}>
          {head && <div className="row head">{head}</div>}
          <div style={{ marginTop: first * rowPx - top }}>
            {range(first, Math.min(first + page + 2, total)).map(row)}
          </div>
        </div>
      </div>
    </div>
  );
}
