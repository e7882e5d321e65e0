// SPDX-License-Identifier: MIT
// Pans and zooms over a picture. Its children are SVG, in the picture's own pixels.
import { type ReactNode, useRef, useState } from "react";

import { adjust, usePlace } from "../data/place";
import { Toggle, toggle } from "./controls";
import { clamp } from "./format";
import { onKeys, useKeys } from "./keys";
import { useSize } from "./size";

export interface Point {
  x: number;
  y: number;
}

const MARGIN_PX = 16;
const DRAG_PX = 4;
const [MIN_SCALE, MAX_SCALE] = [1 / 64, 256];

/** No scale means that the picture fits. The centre is in fractions, to suit every mip level. */
interface Camera {
  scale?: number;
  centre?: Point;
}

export function useCamera() {
  const [camera, move] = useState<Camera>({});
  return { ...camera, move };
}

interface Props {
  width: number;
  height: number;
  camera: ReturnType<typeof useCamera>;
  /** The pixel to outline, which the arrow keys move. */
  marked?: Point;
  onPick?: (pixel: Point, target: EventTarget) => void;
  onHover?: (pixel?: Point) => void;
  children: ReactNode;
}

export function Viewport({ width, height, camera, marked, onPick, onHover, children }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const drag = useRef<{ from: Point; centre: Point; target: EventTarget; moved: boolean }>();
  const box = useSize(ref);
  const place = usePlace();
  const down = place.flip ? -1 : 1;
  const fit = Math.min((box.width - 2 * MARGIN_PX) / width, (box.height - 2 * MARGIN_PX) / height);
  const scale = camera.scale ?? Math.max(fit > 2 ? Math.floor(fit) : fit, MIN_SCALE);
  const centre = camera.centre ?? { x: 0.5, y: 0.5 };
  const origin = {
    x: Math.round(box.width / 2 - centre.x * width * scale),
    y: Math.round(box.height / 2 - centre.y * height * scale * down),
  };

  const pointOf = (event: React.MouseEvent) => {
    const { left, top } = event.currentTarget.getBoundingClientRect();
    return {
      x: (event.clientX - left - origin.x) / scale,
      y: ((event.clientY - top - origin.y) / scale) * down,
    };
  };
  const pixelAt = ({ x, y }: Point) =>
    x >= 0 && y >= 0 && x < width && y < height
      ? { x: Math.floor(x), y: Math.floor(y) }
      : undefined;

  /** The point stays where it is on the screen. */
  const zoom = (factor: number, about = marked && { x: marked.x + 0.5, y: marked.y + 0.5 }) => {
    const next = clamp(scale * factor, MIN_SCALE, MAX_SCALE);
    const fixed = about ? { x: about.x / width, y: about.y / height } : centre;
    const toward = (axis: keyof Point) =>
      fixed[axis] + ((centre[axis] - fixed[axis]) * scale) / next;
    camera.move({ scale: next, centre: { x: toward("x"), y: toward("y") } });
  };
  const nudge = (x: number, y: number) => () => {
    const pixel = pixelAt(
      marked ? { x: marked.x + x, y: marked.y + y * down } : { x: width / 2, y: height / 2 },
    );
    if (pixel) adjust(pixel);
  };
  const follow = (event: React.PointerEvent) => {
    const held = drag.current;
    onHover?.(pixelAt(pointOf(event)));
    if (!held) return;
    const [x, y] = [event.clientX - held.from.x, event.clientY - held.from.y];
    held.moved ||= Math.hypot(x, y) > DRAG_PX;
    if (!held.moved) return;
    camera.move({
      scale,
      centre: {
        x: held.centre.x - x / scale / width,
        y: held.centre.y - (y / scale / height) * down,
      },
    });
  };

  useKeys({
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(0.5),
    "0": () => camera.move({}),
    f: () => toggle(place, "flip"),
  });

  return (
    <div
      ref={ref}
      className="viewport"
      tabIndex={0}
      onKeyDown={onKeys({
        ArrowLeft: nudge(-1, 0),
        ArrowRight: nudge(1, 0),
        ArrowUp: nudge(0, -1),
        ArrowDown: nudge(0, 1),
      })}
    >
      <svg
        onWheel={(event) => zoom(2 ** clamp(-event.deltaY / 200, -1, 1), pointOf(event))}
        onPointerDown={(event) => {
          const from = { x: event.clientX, y: event.clientY };
          drag.current = { from, centre, target: event.target, moved: false };
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={follow}
        onPointerLeave={() => onHover?.()}
        onPointerUp={(event) => {
          const pixel = pixelAt(pointOf(event));
          if (drag.current?.moved === false && pixel) onPick?.(pixel, drag.current.target);
          drag.current = undefined;
        }}
      >
        <g transform={`translate(${origin.x} ${origin.y}) scale(${scale} ${scale * down})`}>
          <rect className="extent" width={width} height={height} />
          {children}
          {marked && pixelAt(marked) && <Mark pixel={marked} size={Math.max(1, 9 / scale)} />}
        </g>
      </svg>
      <span className="zoom">
        <span className="group">
          <button title="Zoom out (-)" onClick={() => zoom(0.5)}>
            −
          </button>
          <button title="Fit (0)" onClick={() => camera.move({})}>
            {Number(scale.toPrecision(3))}×
          </button>
          <button title="Zoom in (+)" onClick={() => zoom(2)}>
            +
          </button>
        </span>
        <Toggle name="flip" title="Put the first row at the bottom, as OpenGL does (f)" />
      </span>
    </div>
  );
}

/** Light on dark, so that it shows on any colour. */
function Mark({ pixel, size }: { pixel: Point; size: number }) {
  const square = {
    x: pixel.x + 0.5 - size / 2,
    y: pixel.y + 0.5 - size / 2,
    width: size,
    height: size,
  };
  return (
    <g className="mark">
      <rect {...square} />
      <rect {...square} />
    </g>
  );
}
