// SPDX-License-Identifier: MIT
// What a draw's vertex shader gave: a wireframe, and tables of primitives and vertices.
import { memo } from "react";

import type { Answers, EventNode, Primitive, Value } from "../data/answers";
import { PAGE, usePage, usePng, useQuery } from "../data/client";
import { adjust, usePlace } from "../data/place";
import { Choose } from "../events/Choose";
import { Answer, MissingRow } from "../widgets/Answer";
import { Choice, Tag } from "../widgets/controls";
import { brief, classes, exact, plural, range, words } from "../widgets/format";
import { Address, Export, Link, toShader } from "../widgets/links";
import { List } from "../widgets/List";
import { useCamera, Viewport } from "../widgets/Viewport";

// Up to this many are drawn as shapes, which stay sharp and can be clicked. More come as a picture.
const MAX_SHAPES = 10_000;

const FATES: Record<string, string> = {
  culled: "It faces the way that the draw culls.",
  clipped: "All of it is outside the view.",
  empty: "It has no area, or reaches no sample inside the scissor.",
  not_finite: "A position is infinite or not a number.",
  not_rasterised: "The draw discards all its primitives.",
};

function explain({ fate, vertices, window }: Primitive) {
  const lost = fate === "not_rasterised" ? [] : vertices.filter((_, corner) => !window[corner]);
  const behind = lost.map((id) => `Vertex ${id} has no place in the window.`);
  return [FATES[fate], ...behind].join(" ");
}

function Shape({ primitive, ...rest }: { primitive: Primitive; className: string }) {
  const corners = primitive.window.map((corner) => corner?.slice(0, 2).map(Number) ?? []);
  const points = corners.filter((corner) => corner.length && corner.every(Number.isFinite));
  // A lone point needs a length of its own to be drawn.
  return <polygon points={[...points, points[0]].join(" ")} {...rest} />;
}

const Shapes = memo(function Shapes({ primitives }: { primitives: Primitive[] }) {
  return primitives.map((primitive, index) => (
    <Shape key={index} primitive={primitive} className={primitive.fate} data-index={index} />
  ));
});

function Numbers({ values, titles }: { values: Value[]; titles?: string[] }) {
  return values.map((value, index) => (
    <span key={index} className="number" title={`${exact(value)} ${titles?.[index] ?? ""}`}>
      {brief(value)}
    </span>
  ));
}

function VertexRow({ event, index }: { event: string; index: number }) {
  const { data, error } = usePage("vertices", { event }, index);
  const vertex = data?.vertices[index % PAGE];

  if (!vertex) return <MissingRow error={error} />;
  return (
    <div className="row">
      <Link
        className="number"
        to={toShader(`vertex:${vertex.id},${vertex.instance}`)}
        title="Debug this vertex"
      >
        {vertex.id}
      </Link>
      <Numbers values={[vertex.instance, ...vertex.position, ...(vertex.window ?? ["", "", ""])]} />
      <Numbers values={vertex.outputs} titles={vertex.bits} />
    </div>
  );
}

function Vertices({ event }: { event: string }) {
  return (
    <Answer to={usePage("vertices", { event }, 0)}>
      {({ total, vertices }) => {
        const outputs = range(0, vertices[0]?.outputs.length ?? 0).map((word) => `out ${word}`);
        const heads = ["vertex", "instance", "x", "y", "z", "w", "window x", "window y", "depth"];
        return (
          <List
            className="vertices mono wide"
            aria-label="Vertices"
            total={total}
            head={[...heads, ...outputs].map((head) => (
              <span key={head} className="number">
                {head}
              </span>
            ))}
            row={(index) => <VertexRow key={index} event={event} index={index} />}
          />
        );
      }}
    </Answer>
  );
}

function PrimitiveRow({
  event,
  index,
  isCurrent,
}: {
  event: string;
  index: number;
  isCurrent: boolean;
}) {
  const { data, error } = usePage("primitives", { event }, index);
  const primitive = data?.primitives[index % PAGE];
  // The buffer opens with its rows counted from the draw's first index.
  const origin = usePage("primitives", { event }, 0).data?.primitives[0]?.index_addresses?.[0];

  if (!primitive) return <MissingRow error={error} />;
  return (
    <div
      className={classes({ row: true, current: isCurrent })}
      onClick={() => adjust({ row: index })}
    >
      <Numbers values={[primitive.id, primitive.instance]} />
      <span className="fate">
        {primitive.fate === "drawn" ? "drawn" : <Tag kind="finding">{words(primitive.fate)}</Tag>}
      </span>
      <span className="corners">
        {primitive.vertices.map((id, corner) => (
          <Link
            key={corner}
            to={toShader(`vertex:${id},${primitive.instance}`)}
            title="Debug this vertex"
          >
            {id}
          </Link>
        ))}
      </span>
      <span className="corners indices">
        {primitive.index_addresses?.map(
          (address, corner) =>
            address && (
              <Address
                key={corner}
                address={address}
                more={{
                  address: origin ?? address,
                  cell: address,
                  type: data.index_type,
                  columns: primitive.vertices.length,
                }}
              />
            ),
        )}
      </span>
    </div>
  );
}

function Mesh({ event, mesh }: { event: string; mesh: Answers["primitives"] }) {
  const { width, height, total, primitives } = mesh;
  const place = usePlace();
  const camera = useCamera();
  const png = usePng("primitives", total > MAX_SHAPES ? { event } : null);
  const named = primitives.findIndex(
    ({ id, instance }) =>
      String(id) === place.primitive && instance === Number(place.instance ?? 0),
  );
  const current = place.row ? Number(place.row) : named;
  const page = useQuery("primitives", current < 0 ? null : { event, offset: current, limit: 1 });
  const chosen = page.data?.primitives[0];
  const table = place.pane === "vertices" ? "vertices" : "primitives";
  const pick = (target: EventTarget) => {
    if (target instanceof SVGElement)
      adjust({ row: target.dataset.index, primitive: undefined, pane: undefined });
  };

  return (
    <>
      <Viewport {...{ width, height, camera }} onPick={(_, target) => pick(target)}>
        <g className="wireframe">
          {total > MAX_SHAPES ? (
            <image href={png.data} width={width} height={height} />
          ) : (
            <Shapes primitives={primitives} />
          )}
          {chosen && <Shape primitive={chosen} className="current" />}
        </g>
      </Viewport>
      <div className="toolbar">
        <Choice name="pane" label="table" options={["primitives", "vertices"]} />
        <span className="quiet total">
          {plural(total, "primitive")}
          {mesh.truncated && ", and more than can be listed"}
        </span>
        {chosen && <span className="why">{explain(chosen)}</span>}
        <Export
          name={table}
          parameters={{ event, limit: MAX_SHAPES }}
          formats={table === "vertices" ? undefined : ["txt", "json", "png"]}
        />
      </div>
      {table === "vertices" ? (
        <Vertices event={event} />
      ) : (
        <List
          className="primitives mono"
          aria-label="Primitives"
          total={total}
          current={current}
          choose={(row) => adjust({ row })}
          head={
            <>
              <span className="number">primitive</span>
              <span className="number">instance</span>
              <span className="fate">fate</span>
              <span className="corners">vertices</span>
              {mesh.index_type && "their indices in memory"}
            </>
          }
          row={(index) => (
            <PrimitiveRow key={index} event={event} index={index} isCurrent={index === current} />
          )}
        />
      )}
    </>
  );
}

export function Geometry({ node }: { node: EventNode }) {
  const mesh = useQuery(
    "primitives",
    node.kind === "draw" ? { event: node.id, limit: MAX_SHAPES } : null,
  );

  if (node.kind !== "draw")
    return <Choose node={node} what="a draw to see its vertices and primitives" />;
  return <Answer to={mesh}>{(data) => <Mesh event={node.id} mesh={data} />}</Answer>;
}
