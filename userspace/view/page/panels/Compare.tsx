// SPDX-License-Identifier: MIT
// Two captures side by side: where they first differ, and the chosen event in both.
import type { Difference, EventNode, Line } from "../data/answers";
import { usePng, useQuery } from "../data/client";
import { adjust, type Move, usePlace } from "../data/place";
import { CaptureName } from "../Header";
import { Answer } from "../widgets/Answer";
import { Colour } from "../widgets/Colour";
import { Choice, Field } from "../widgets/controls";
import { Fields, Lines } from "../widgets/Lines";
import { Export, Link, toImage } from "../widgets/links";
import { useCamera, Viewport } from "../widgets/Viewport";
import { markedIn } from "./Pictures";

const CAPTURES = [1, 2];

/** The view of a difference: both pictures, with the first pixel that differs marked. */
export function toDifference({ event, picture }: Difference): Move {
  if (!picture) return { tab: "compare", event: event ?? 1, pane: "state" };
  const { image, x, y, layer, sample } = picture;
  return toImage(image, {
    tab: "compare",
    event: picture.event,
    pane: undefined,
    x,
    y,
    layer,
    sample,
  });
}

function Differences({ diff }: { diff: Difference }) {
  const { state, picture } = diff;
  const side = (line?: Line) =>
    line ? <Fields line={line} marked={state?.fields} /> : "(nothing)";

  return (
    <div className="differences">
      {diff.same && <p>The two captures have the same state and the same pictures.</p>}
      {state && (
        <section className="in-state">
          <p>
            The state first differs at{" "}
            <Link to={{ event: state.event, pane: "state" }}>event {state.event}</Link>:{" "}
            {state.text}
          </p>
          <div className="mono">{side(state.first)}</div>
          <div className="mono">{side(state.second)}</div>
        </section>
      )}
      {picture && (
        <section className="in-picture">
          <p>
            The pictures first differ at <Link to={toDifference(diff)}>event {picture.event}</Link>:{" "}
            {picture.text}
          </p>
          {[picture.first, picture.second].map((value, side) => (
            <div key={side}>
              <span className="quiet">there it is</span>{" "}
              <Colour value={value} image={picture.image} />
            </div>
          ))}
        </section>
      )}
    </div>
  );
}

interface Side {
  capture: number;
  event: string;
  difference?: number;
}

function PictureSide({ side, camera }: { side: Side; camera: ReturnType<typeof useCamera> }) {
  const place = usePlace();
  const { image, layer, sample } = place;
  const surface = { ...side, image, layer, sample };
  const marked = markedIn(place);
  const png = usePng("picture", surface);
  const texel = useQuery("texels", marked && !side.difference ? { ...surface, ...marked } : null)
    .data?.texels[0];

  return (
    <Answer to={useQuery("picture", surface)}>
      {({ width, height }) => (
        <>
          <Viewport {...{ width, height, camera, marked }} onPick={adjust}>
            <image href={png.data} width={width} height={height} />
          </Viewport>
          <div className="status">
            {texel && (
              <>
                <span className="mono">
                  {texel.x}, {texel.y}:
                </span>
                <Colour value={texel.value} image={image} />
                <Link className="push" to={{ capture: side.capture, tab: "pictures" }}>
                  history
                </Link>
              </>
            )}
          </div>
        </>
      )}
    </Answer>
  );
}

function ImageChoice({ event }: { event: string }) {
  const images = useQuery("images", { event }).data?.images ?? [];
  const names = images
    .filter(({ role }) => role === "attachment" || role === "heat")
    .map(({ image }) => image);
  return <Choice name="image" options={names} />;
}

function StateSide(side: Side) {
  const others = useQuery("state", { ...side, capture: 3 - side.capture }).data?.lines;
  return (
    <Answer to={useQuery("state", { ...side })}>
      {({ lines }) => <Lines lines={lines} others={others} />}
    </Answer>
  );
}

export function Compare({ node }: { node: EventNode }) {
  const { from, tolerance, pane } = usePlace();
  const parameters = { capture: undefined, from, tolerance };
  const diff = useQuery("diff", parameters);
  const camera = useCamera();

  return (
    <>
      <div className="toolbar">
        <Field name="from" label="from submit" chars={5} placeholder="1" />
        <Field name="tolerance" label="tolerance in 255ths" chars={3} placeholder="0" />
        <Export name="diff" parameters={parameters} />
      </div>
      <div>
        <Answer to={diff}>{(data) => <Differences diff={data} />}</Answer>
      </div>
      <div className="toolbar">
        <Choice name="pane" label="show" options={["pictures", "state"]} />
        {pane !== "state" && <ImageChoice event={node.id} />}
      </div>
      <div className="columns">
        {CAPTURES.map((capture) => (
          <div key={capture} className="stack side">
            <h3>
              <CaptureName capture={capture} />
            </h3>
            {pane === "state" ? (
              <StateSide capture={capture} event={node.id} />
            ) : (
              <PictureSide side={{ capture, event: node.id }} camera={camera} />
            )}
          </div>
        ))}
        {pane !== "state" && (
          <div className="stack side">
            <h3>
              <span>their difference</span>
            </h3>
            <PictureSide side={{ capture: 1, event: node.id, difference: 1 }} camera={camera} />
          </div>
        )}
      </div>
    </>
  );
}
