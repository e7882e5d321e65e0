// SPDX-License-Identifier: MIT
import { useSyncExternalStore } from "react";

/** A value that lives outside any component, and redraws those that use it. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private value: T) {}

  readonly get = () => this.value;

  set(value: T) {
    this.value = value;
    for (const listener of [...this.listeners]) listener();
  }

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => {
      this.listeners.delete(listener);
    };
  };

  get isWatched() {
    return this.listeners.size > 0;
  }
}

export function useStore<T>(store: Pick<Store<T>, "subscribe" | "get">) {
  return useSyncExternalStore(store.subscribe, store.get);
}
