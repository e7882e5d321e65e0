// SPDX-License-Identifier: MIT
import { useEffect } from "react";

const TAKES_KEYS = "input:not([type=range]), dialog";

/** Acts on these keys anywhere in the page, unless a field or a focused widget has taken them. */
export function useKeys(actions: Record<string, (() => void) | undefined>) {
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      const action = actions[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey)
        return;
      if (event.target instanceof Element && event.target.closest(TAKES_KEYS)) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

/** An onKeyDown handler, for keys that act only while a widget has the focus. */
export const onKeys =
  (actions: Record<string, (() => void) | undefined>) => (event: React.KeyboardEvent) => {
    const action = actions[event.key];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  };
