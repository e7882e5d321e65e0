// SPDX-License-Identifier: MIT
import { Component, type ReactNode, useContext } from "react";

import { messageOf, type Result, Stale } from "../data/client";

export function Notice({ children }: { children: ReactNode }) {
  return <p className="notice">{children}</p>;
}

export function Failure({ text }: { text: string }) {
  return (
    <p className="notice failure" role="alert">
      {text}
    </p>
  );
}

/** Shows a query's answer or its error. The answer before stays, dimmed, until one arrives. */
export function Answer<T>({ to, children }: { to: Result<T>; children: (data: T) => ReactNode }) {
  const isStale = useContext(Stale) || to.loading;

  if (to.error !== undefined) return <Failure text={to.error} />;
  if (to.data === undefined) return <p className="notice waiting">Working…</p>;
  return (
    <div className={to.loading ? "answer stale" : "answer"}>
      <Stale.Provider value={isStale}>{children(to.data)}</Stale.Provider>
    </div>
  );
}

/** Stands in for a list's row until its page has come. */
export function MissingRow({ error }: { error?: string }) {
  return (
    <div className={error ? "row failure" : "row waiting"} title={error}>
      {error ?? "…"}
    </div>
  );
}

/** Keeps a bug in one panel from blanking the whole page. */
export class Guard extends Component<{ children: ReactNode }, { error?: string }> {
  override state: { error?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error: messageOf(error) };
  }

  override render() {
    const { error } = this.state;
    return error ? <Failure text={`This is a bug in the page: ${error}`} /> : this.props.children;
  }
}
