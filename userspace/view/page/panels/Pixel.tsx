// SPDX-License-Identifier: MIT
// One pixel: its exact value, and every fragment that reached it.
import type { EventNode, Fragment, PixelValues } from "../data/answers";
import { type Parameters, useQuery } from "../data/client";
import { parentOf, usePlace } from "../data/place";
import { Answer, Notice } from "../widgets/Answer";
import { Colour } from "../widgets/Colour";
import { Field, Tag } from "../widgets/controls";
import { classes, exact, words } from "../widgets/format";
import { Address, EventLink, Export, Link, toShader } from "../widgets/links";
import { Facts } from "../widgets/Table";
import type { Point } from "../widgets/Viewport";

/** The parameters that name one level, layer and sample of an image. */
export type Surface = Parameters & { image: string };

export function Texel({ surface, pixel }: { surface: Surface; pixel?: Point }) {
  const place = usePlace();
  const texels = useQuery("texels", pixel ? { ...surface, ...pixel } : null);

  return (
    <>
      <h3>
        Pixel
        <Field name="x" chars={5} also={{ y: place.y ?? 0 }} />
        <Field name="y" chars={5} also={{ x: place.x ?? 0 }} />
      </h3>
      {pixel ? (
        <Answer to={texels}>
          {({ texels: [texel] }) =>
            texel && (
              <Facts
                className="texel"
                facts={{
                  value: <Colour value={texel.value} image={surface.image} write={exact} />,
                  bytes: texel.bytes && <span className="mono">{texel.bytes}</span>,
                  address: texel.address && <Address address={texel.address} />,
                }}
              />
            )
          }
        </Answer>
      ) : (
        <p className="quiet">
          {place.x ? "That is outside this image. " : ""}Click a pixel for its exact value.
        </p>
      )}
    </>
  );
}

function Values({ values }: { values: PixelValues }) {
  return (
    <>
      {values.colours.map((value, attachment) => (
        <div key={attachment}>
          <Colour value={value} />
        </div>
      ))}
      <div className="quiet">
        depth {exact(values.depth)}, stencil {values.stencil}
      </div>
    </>
  );
}

const FATES: Record<string, string> = {
  hidden: "A later opaque fragment covered it, so its shader never ran.",
  discarded: "Its shader ran, and discarded it.",
  no_shader: "The draw has no fragment shader.",
  unfinished: "The command ended before it was shaded.",
};

function FragmentRow({ fragment, current }: { fragment: Fragment; current: string }) {
  const { event, primitive, instance, fate, thread, run, before, after } = fragment;
  const isKept = fate === "shaded" || fate === "blended";

  return (
    <li className={classes({ fragment: true, current: event === current })}>
      <div className="heading">
        <Tag kind={isKept ? "good" : "finding"}>{words(fate)}</Tag>
        <span>
          draw <EventLink event={event} />,{" "}
          <Link
            to={{ event, tab: "geometry", pane: undefined, row: undefined, primitive, instance }}
          >
            primitive {primitive}
          </Link>
          {instance > 0 && ` of instance ${instance}`}
        </span>
        {thread && (
          <Link className="push" to={toShader(thread, { event, run })}>
            debug
          </Link>
        )}
      </div>
      <Facts
        className="values"
        facts={{
          pass: `${words(fragment.pass_type)}${fragment.back_facing ? ", back face" : ""}`,
          depth: fragment.depth === undefined ? undefined : exact(fragment.depth),
          before: before && <Values values={before} />,
          after: after && <Values values={after} />,
        }}
      />
      {FATES[fate] && <p className="quiet">{FATES[fate]}</p>}
      {fate === "discarded" && !fragment.pass_type.includes("punch_through") && (
        <p className="failure">
          In this pass type, its depth and stencil were written before that.
        </p>
      )}
    </li>
  );
}

/** It covers the whole render, so that a later draw's part shows too. */
export function History({ node, pixel }: { node: EventNode; pixel: Parameters }) {
  const parameters = { event: node.kind === "draw" ? parentOf(node.id) : node.id, ...pixel };
  const history = useQuery("pixel", node.kind === "submit" ? null : parameters);

  if (node.kind === "submit")
    return <p className="quiet">Choose a render for the pixel's history.</p>;
  return (
    <>
      <h3>
        History <Export name="pixel" parameters={parameters} />
      </h3>
      <Answer to={history}>
        {({ initial, fragments, truncated }) => (
          <ol className="history">
            {initial && (
              <li>
                <Facts className="values" facts={{ "at first": <Values values={initial} /> }} />
              </li>
            )}
            {fragments.map((fragment, index) => (
              <FragmentRow key={index} fragment={fragment} current={node.id} />
            ))}
            {!fragments.length && (
              <li className="quiet">
                No primitive covers this pixel. If one should, look at the{" "}
                <Link to={{ tab: "geometry" }}>geometry</Link>.
              </li>
            )}
            {truncated && <Notice>There were more than can be listed.</Notice>}
          </ol>
        )}
      </Answer>
    </>
  );
}
