// SPDX-License-Identifier: MIT
// Attachments, heat maps and textures.
import { useState } from "react";

import type { EventNode, Image, Picture } from "../data/answers";
import { usePng, useQuery } from "../data/client";
import { adjust, type Place, usePlace } from "../data/place";
import { Answer, Failure, Notice } from "../widgets/Answer";
import { Colour } from "../widgets/Colour";
import { Choice, Field, Select, When } from "../widgets/controls";
import { brief, clamp, classes, hex, range, size } from "../widgets/format";
import { useKeys } from "../widgets/keys";
import { Address, Export, Link, toImage } from "../widgets/links";
import { List } from "../widgets/List";
import { Facts, Table } from "../widgets/Table";
import { type Point, useCamera, Viewport } from "../widgets/Viewport";
import { History, type Surface, Texel } from "./Pixel";

const THUMBNAIL_PX = 124;
const HOVER_BLOCK = 16;
const HEAT_UNITS: Record<string, string> = { overdraw: "fragments", cost: "instructions" };

export const markedIn = ({ x, y }: Place) => (x && y ? { x: Number(x), y: Number(y) } : undefined);

function Small({ surface }: { surface: Surface }) {
  const { flip } = usePlace();
  const png = usePng("picture", surface);

  return (
    <span className="frame">
      {png.data && <img src={png.data} alt="" className={classes({ flipped: flip })} />}
      {png.error && (
        <span className="failure" title={png.error}>
          none
        </span>
      )}
    </span>
  );
}

function Thumbnail({
  event,
  image,
  isCurrent,
}: {
  event: string;
  image: Image;
  isCurrent: boolean;
}) {
  // These cost a replay of their own, so they wait to be chosen.
  const waits = (image.role === "heat" || image.stored === false) && !isCurrent;

  return (
    <Link
      to={toImage(image.image)}
      className={classes({ thumbnail: true, current: isCurrent })}
      tabIndex={-1}
    >
      {waits ? (
        <span className="frame quiet">click to show</span>
      ) : (
        <Small surface={{ event, image: image.image }} />
      )}
      <span className="label" title={image.label}>
        {image.label}
      </span>
    </Link>
  );
}

/** It asks for a block of texels at a time, so that most moves need no request. */
function Hovered({
  surface,
  pixel,
  picture,
}: {
  surface: Surface;
  pixel: Point;
  picture: Picture;
}) {
  const [x, y] = [pixel.x - (pixel.x % HOVER_BLOCK), pixel.y - (pixel.y % HOVER_BLOCK)];
  const width = Math.min(HOVER_BLOCK, picture.width - x);
  const height = Math.min(HOVER_BLOCK, picture.height - y);
  const { data } = useQuery("texels", { ...surface, x, y, width, height });
  const texel = data?.texels.find((one) => one.x === pixel.x && one.y === pixel.y);

  return (
    <span className="hovered mono">
      {pixel.x}, {pixel.y}: {texel && <Colour value={texel.value} image={surface.image} />}
    </span>
  );
}

function Details({
  image,
  surface,
  picture,
}: {
  image: Image;
  surface: Surface;
  picture: Picture;
}) {
  return (
    <>
      <h3>{image.label}</h3>
      <Facts
        className="image"
        facts={{
          size: `${picture.width} × ${picture.height}`,
          format: picture.format,
          address: picture.address && <Address address={picture.address} />,
          least: <Colour value={picture.min} image={image.image} isPlain />,
          most: <Colour value={picture.max} image={image.image} isPlain />,
        }}
      />
      {picture.levels && picture.levels.length > 1 && (
        <>
          <h3>Where the GPU reads each level</h3>
          <Table
            className="levels"
            heads={["", "level", "texels", "offset", "takes"]}
            items={picture.levels}
            rowClass={({ level }) => classes({ current: level === picture.level })}
            cells={(one) => [
              <Small surface={{ ...surface, level: one.level }} />,
              <Link to={{ level: one.level }}>level {one.level}</Link>,
              `${one.width} × ${one.height}`,
              <Address address={one.address}>{hex(one.offset)}</Address>,
              size(one.size),
            ]}
          />
        </>
      )}
    </>
  );
}

function Viewer({ node, image }: { node: EventNode; image: Image }) {
  const place = usePlace();
  const { channels, min, max, when, flip } = place;
  const [firstLevel, lastLevel] = [image.first_level ?? 0, image.last_level ?? 0];
  // The URL may still hold what was chosen for another event's image.
  const level = clamp(Number(place.level) || 0, firstLevel, lastLevel);
  const layer = (image.layers ?? 1) > 1 ? place.layer : undefined;
  const sample = (image.samples ?? 1) > 1 ? place.sample : undefined;
  // With no level named, it shares its request with the thumbnail.
  const named = level === firstLevel ? undefined : level;
  const surface = { event: node.id, image: image.image, level: named, layer, sample, when };
  const parameters = { ...surface, channels, min, max };
  const described = useQuery("picture", parameters);
  const png = usePng("picture", parameters);
  const [hovered, setHovered] = useState<Point>();
  const camera = useCamera();
  const marked = markedIn(place);
  const [black, white] = described.data?.range.map(brief) ?? [];
  const isAuto = min === "auto";

  useKeys({
    ".": () => adjust({ level: Math.min(level + 1, lastLevel) }),
    ",": () => adjust({ level: Math.max(level - 1, firstLevel) }),
  });
  return (
    <div className="stack">
      <div className="toolbar">
        <Choice name="channels" options={["rgb", "rgba", "r", "g", "b", "a"]} />
        <Field name="min" label="range" chars={6} value={isAuto ? "" : min} placeholder={black} />
        <Field name="max" label="to" chars={6} placeholder={white} />
        <button
          aria-pressed={isAuto}
          title="Take the picture's own range"
          onClick={() => adjust({ min: isAuto ? undefined : "auto", max: undefined })}
        >
          auto
        </button>
        {lastLevel > firstLevel && (
          <Select name="level" options={range(firstLevel, lastLevel + 1).map(String)} />
        )}
        {(image.layers ?? 1) > 1 && (
          <Select name="layer" options={range(0, image.layers ?? 1).map(String)} />
        )}
        {(image.samples ?? 1) > 1 && (
          <Select name="sample" options={range(0, image.samples ?? 1).map(String)} />
        )}
        <When />
        <Export
          name="picture"
          parameters={{ ...parameters, flip }}
          formats={["png", "bin", "json"]}
        />
      </div>
      <Answer to={described}>
        {(picture) => {
          const { width, height } = picture;
          const pixel = marked && marked.x < width && marked.y < height ? marked : undefined;
          const isDrawnTo = image.role === "attachment" || image.role === "heat";
          return (
            <div className="columns">
              <div className="stack">
                <Viewport
                  {...{ width, height, camera }}
                  marked={pixel}
                  onPick={adjust}
                  onHover={setHovered}
                >
                  <image href={png.data} width={width} height={height} preserveAspectRatio="none" />
                </Viewport>
                <div className="status">
                  {png.error && <Failure text={png.error} />}
                  {hovered && <Hovered surface={surface} pixel={hovered} picture={picture} />}
                  {image.role === "heat" ? (
                    <span className="push">
                      {black} <span className="ramp" /> {white} {HEAT_UNITS[image.image]}
                    </span>
                  ) : (
                    <span className="push">click a pixel, drag to pan, scroll to zoom</span>
                  )}
                </div>
              </div>
              <aside>
                <Texel surface={surface} pixel={pixel} />
                {pixel && isDrawnTo && <History node={node} pixel={{ ...pixel, layer, sample }} />}
                <Details image={image} surface={surface} picture={picture} />
              </aside>
            </div>
          );
        }}
      </Answer>
    </div>
  );
}

function Gallery({ node, images }: { node: EventNode; images: Image[] }) {
  const place = usePlace();
  const current = Math.max(
    images.findIndex(({ image }) => image === place.image),
    0,
  );
  const image = images[current];
  const choose = (index: number) => images[index] && adjust(toImage(images[index].image));

  useKeys({ "]": () => choose(current + 1), "[": () => choose(current - 1) });
  if (!image) return <Notice>This event has no attachments, and used no textures.</Notice>;
  return (
    <div className="columns">
      <List
        className="thumbnails"
        aria-label="Images"
        rowPx={THUMBNAIL_PX}
        total={images.length}
        current={current}
        choose={choose}
        row={(index) =>
          images[index] && (
            <Thumbnail
              key={images[index].image}
              event={node.id}
              image={images[index]}
              isCurrent={index === current}
            />
          )
        }
      />
      {image.error ? <Failure text={image.error} /> : <Viewer node={node} image={image} />}
    </div>
  );
}

export function Pictures({ node }: { node: EventNode }) {
  const images = useQuery("images", { event: node.id });
  return <Answer to={images}>{(data) => <Gallery node={node} images={data.images} />}</Answer>;
}
