// SPDX-License-Identifier: MIT
// The descriptors and buffers that a draw's or a launch's shaders really used.
import type { EventNode, Used } from "../data/answers";
import { useQuery } from "../data/client";
import { Choose } from "../events/Choose";
import { Answer, Notice } from "../widgets/Answer";
import { plural, size } from "../widgets/format";
import { Fields } from "../widgets/Lines";
import { Address, Export, Link, toImage } from "../widgets/links";
import { Table } from "../widgets/Table";

function Sections({ indices, descriptors, buffers, truncated }: Used) {
  return (
    <div className="scroll padded">
      {indices && (
        <>
          <h3>Index buffer</h3>
          <p className="indices">
            {plural(indices.count, "index", "indices")} of type {indices.type} at{" "}
            <Address address={indices.address} more={{ type: indices.type }} />
          </p>
        </>
      )}
      <h3>Descriptors</h3>
      <Table
        className="descriptors"
        heads={["stage", "bound at", "", "descriptor"]}
        items={descriptors}
        cells={({ stage, address, register, image, line }) => [
          stage,
          address ? (
            <>
              <Address address={address} /> bindless
            </>
          ) : (
            `register ${register ?? ""}`
          ),
          image && <Link to={toImage(image)}>picture</Link>,
          <Fields line={line} />,
        ]}
      />
      <h3>Buffers</h3>
      <Table
        className="buffers"
        heads={["stage", "access", "address", "size", "pc", "instruction"]}
        items={buffers}
        cells={(buffer) => [
          buffer.stage,
          buffer.access,
          <Address address={buffer.address} more={{ type: buffer.type }} />,
          size(buffer.size),
          <span className="mono">{buffer.pc}</span>,
          <span className="mono">{buffer.instruction}</span>,
        ]}
      />
      {truncated && <Notice>There were more than can be listed.</Notice>}
    </div>
  );
}

export function Resources({ node }: { node: EventNode }) {
  const parameters = node.kind === "draw" || node.kind === "launch" ? { event: node.id } : null;
  const used = useQuery("used", parameters);

  if (!parameters)
    return <Choose node={node} what="a draw or a launch to see what its shaders used" />;
  return (
    <>
      <div className="toolbar">
        <span className="quiet">What the shaders used when they ran</span>
        <Export name="used" parameters={parameters} />
      </div>
      <Answer to={used}>{(data) => <Sections {...data} />}</Answer>
    </>
  );
}
