// SPDX-License-Identifier: MIT
import type { ReactNode } from "react";

interface Props<T> {
  className: string;
  heads: string[];
  items: T[];
  cells: (item: T) => ReactNode[];
  rowClass?: (item: T) => string;
}

/** For a few rows. List is for many. */
export function Table<T>({ className, heads, items, cells, rowClass }: Props<T>) {
  if (!items.length) return <p className="quiet">None.</p>;
  return (
    <table className={className}>
      <thead>
        <tr>
          {heads.map((head, column) => (
            <th key={column}>{head}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item, row) => (
          <tr key={row} className={rowClass?.(item)}>
            {cells(item).map((cell, column) => (
              <td key={column}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({
  className,
  facts,
}: {
  className: string;
  facts: Record<string, ReactNode>;
}) {
  return (
    <dl className={`facts ${className}`}>
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
