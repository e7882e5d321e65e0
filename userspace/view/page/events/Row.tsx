// SPDX-License-Identifier: MIT
import type { EventNode } from "../data/answers";
import { useEstimated } from "../data/client";
import { go, usePlace } from "../data/place";
import { Tag } from "../widgets/controls";
import { classes, duration, plural } from "../widgets/format";

interface Props {
  node: EventNode;
  depth?: number;
  isOpen?: boolean;
  toggle?: () => void;
}

export function Row({ depth = 0, isOpen, toggle, ...listed }: Props) {
  const node = useEstimated(listed.node);
  const isCurrent = usePlace().event === node.id;
  const canOpen = toggle && node.children !== undefined && node.children > 0;

  return (
    <div
      className={classes({ row: true, current: isCurrent })}
      style={{ paddingLeft: 20 + 12 * depth }}
      role="treeitem"
      aria-level={depth + 1}
      aria-selected={isCurrent}
      aria-expanded={canOpen ? isOpen : undefined}
      data-event={node.id}
      title={node.label}
      onClick={() => go({ event: node.id })}
      onDoubleClick={toggle}
    >
      {canOpen && (
        <button
          className="fold"
          tabIndex={-1}
          aria-label="fold"
          aria-expanded={isOpen}
          onClick={(event) => {
            event.stopPropagation();
            toggle();
          }}
        />
      )}
      <span className={`kind ${node.kind}`}>{node.kind}</span>
      <span className="id">{node.id}</span>
      <span className="label quiet">{node.label}</span>
      {node.failed && <Tag kind="fault">failed</Tag>}
      {node.findings > 0 && (
        <Tag kind="finding" title={plural(node.findings, "finding")}>
          {node.findings}
        </Tag>
      )}
      <span className="time">{node.estimated_ns !== undefined && duration(node.estimated_ns)}</span>
    </div>
  );
}
