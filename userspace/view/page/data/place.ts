// SPDX-License-Identifier: MIT
// What the page shows is in its URL, after the #, so that each view can be linked to.
import { Store, useStore } from "./store";

/** These mean nothing in another event, so choosing one forgets them. */
const OF_ONE_EVENT = [
  "thread",
  "run",
  "step",
  "touch",
  "primitive",
  "instance",
  "row",
  "offset",
] as const;

type Key =
  | (typeof OF_ONE_EVENT)[number]
  | (
      | "capture"
      | "event"
      | "tab"
      | "search"
      | "theme"
      | "when"
      | "flip"
      | "from"
      | "tolerance"
      | "filter"
    )
  | ("image" | "level" | "layer" | "sample" | "channels" | "min" | "max" | "x" | "y")
  | ("address" | "cell" | "type" | "columns" | "stride")
  | ("breakpoints" | "as" | "pane");

export type Place = Partial<Record<Key, string>>;
/** An undefined value removes its key. */
export type Move = Partial<Record<Key, string | number>>;

// Browsers refuse to change the URL as often as a held key repeats.
const URL_DELAY_MS = 100;

const read = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const place = new Store(read());
let pendingWrite: number | undefined;

addEventListener("hashchange", () => {
  clearTimeout(pendingWrite);
  place.set(read());
});

export const usePlace = () => useStore(place);
export const currentPlace = place.get;

export function toSearch(values: Record<string, string | number | undefined>) {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(values))
    if (value !== undefined && value !== "") search.set(key, String(value));
  return search.toString().replaceAll("%3A", ":").replaceAll("%2C", ",");
}

export function hashOf(from: Place, move: Move) {
  const leaves = "event" in move && move.event !== from.event;
  const forgotten = Object.fromEntries(leaves ? OF_ONE_EVENT.map((key) => [key, undefined]) : []);
  return `#${toSearch({ ...from, ...forgotten, ...move })}`;
}

function apply(move: Move) {
  const hash = hashOf(place.get(), move);
  clearTimeout(pendingWrite);
  place.set(Object.fromEntries(new URLSearchParams(hash.slice(1))));
  return hash;
}

/** Goes somewhere, from where Back returns. */
export function go(move: Move) {
  history.replaceState(null, "", hashOf(place.get(), {}));
  history.pushState(null, "", apply(move));
}

/** Changes the view, and adds nothing to the history. */
export function adjust(move: Move) {
  const hash = apply(move);
  pendingWrite = setTimeout(() => history.replaceState(null, "", hash), URL_DELAY_MS);
}

/** "3.2" for "3.2.17", and "" for a submit. */
export const parentOf = (event: string) => event.split(".").slice(0, -1).join(".");
export const depthOf = (event: string) => event.split(".").length;
