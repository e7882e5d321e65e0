// SPDX-License-Identifier: MIT
// Asks the server. Components that want the same answer share one request, which is cancelled
// when the last of them goes away.
import { createContext, useContext, useEffect, useMemo, useRef, useState } from "react";

import type { Answers, EventNode } from "./answers";
import { currentPlace, toSearch, usePlace } from "./place";
import { Store, useStore } from "./store";

export type Parameters = Record<string, string | number | undefined>;
export type Format = "json" | "txt" | "png" | "bin";

export interface Result<T> {
  data?: T;
  error?: string;
  /** While this is true, any data is the answer to the question before. */
  loading: boolean;
}

// The server runs one query at a time. More would only use up the browser's six connections.
const MAX_RUNNING = 2;
// Background work starts only after this long, so that it seldom has to be cancelled.
const QUIET_MS = 200;
const KEPT_B = 64 << 20;
const KEPT_ANSWERS = 500;

class Request extends Store<Result<unknown>> {
  abort = new AbortController();
  size_B = 0;

  constructor(readonly url: string) {
    super({ loading: true });
  }

  /** An estimate takes a slow replay, so it gives way to any other question. */
  get isBackground() {
    return this.url.endsWith("estimate=1");
  }
}

const requests = new Map<string, Request>(); // the least recently used is first
const waiting = new Set<Request>();
const running = new Set<Request>();
let quietTimer: number | undefined;
export const busy = new Store(false);
export const estimating = new Store(false);

export function urlOf(name: keyof Answers, format: Format, parameters: Parameters) {
  return `api/${name}.${format}?${toSearch({ capture: currentPlace().capture, ...parameters })}`;
}

async function load(url: string, signal?: AbortSignal) {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The server does not answer. Is agxkit view still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  const blob = await response.blob();
  const data: unknown = blob.type === "image/png" ? blob : JSON.parse(await blob.text());
  return { data, size_B: blob.size };
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

async function send(request: Request) {
  const { signal } = request.abort;
  let result: Result<unknown>;
  try {
    const { data, size_B } = await load(request.url, signal);
    request.size_B = size_B;
    result = { data, loading: false };
  } catch (error) {
    result = { error: messageOf(error), loading: false };
  }
  if (!signal.aborted) request.set(result);
  running.delete(request);
  forgetOld();
  sendMore();
  if (request.isBackground) sendBackground();
}

function start(request: Request) {
  waiting.delete(request);
  running.add(request);
  void send(request);
}

/** The chosen submit's come first. */
function sendBackground() {
  const chosen = new RegExp(`event=${parseInt(currentPlace().event ?? "")}\\b`);
  const next = [...waiting].find(({ url }) => chosen.test(url)) ?? [...waiting][0];
  if (next && !running.size) start(next);
}

function sendMore() {
  for (const request of waiting) {
    if (!request.isBackground && running.size < MAX_RUNNING && !running.has(request))
      start(request);
  }

  const isBusy = [...running].some((request) => !request.isBackground);
  for (const request of running) {
    if (!isBusy || !request.isBackground || request.abort.signal.aborted) continue;
    request.abort.abort();
    request.abort = new AbortController();
    waiting.add(request);
  }
  clearTimeout(quietTimer);
  if (!running.size && waiting.size) quietTimer = setTimeout(sendBackground, QUIET_MS);
  busy.set(isBusy);
  estimating.set([...waiting, ...running].some((request) => request.isBackground));
}

function forget(request: Request) {
  request.abort.abort();
  waiting.delete(request);
  if (requests.get(request.url) === request) requests.delete(request.url);
}

function forgetOld() {
  let size_B = [...requests.values()].reduce((sum, request) => sum + request.size_B, 0);
  for (const request of requests.values()) {
    if (size_B <= KEPT_B && requests.size <= KEPT_ANSWERS) break;
    if (request.isWatched) continue;
    size_B -= request.size_B;
    forget(request);
  }
}

function watch(url: string, changed: () => void) {
  const request = requests.get(url) ?? new Request(url);
  if (!requests.delete(url)) waiting.add(request);
  requests.set(url, request);

  const stop = request.subscribe(changed);
  sendMore();
  return () => {
    stop();
    // A list that scrolls drops one watcher and adds another, in that order.
    queueMicrotask(() => {
      if (!request.isWatched && request.get().data === undefined) forget(request);
    });
  };
}

/** Asks again for the answers whose URL matches, because they may have grown. */
export function refresh(pattern: RegExp) {
  for (const request of requests.values()) {
    if (!pattern.test(request.url)) continue;
    if (request.isWatched) waiting.add(request);
    else forget(request);
  }
  sendMore();
}

/** True inside an answer that is out of date. What depends on it asks nothing new meanwhile. */
export const Stale = createContext(false);

function useUrl<T>(wanted: string | null): Result<T> {
  const asked = useRef(wanted);
  if (!useContext(Stale)) asked.current = wanted;

  const url = asked.current;
  const source = useMemo(
    () => ({
      subscribe: (changed: () => void) => (url ? watch(url, changed) : () => undefined),
      get: () => (url ? requests.get(url)?.get() : undefined) as Result<T> | undefined,
    }),
    [url],
  );
  const result = useStore(source);
  const last = useRef<T>();

  if (!url || result?.loading === false) last.current = result?.data;
  return result?.loading === false ? result : { data: last.current, loading: url !== null };
}

/** Null parameters ask nothing. No answer waits for an estimate unless it asks for one. */
export function useQuery<N extends keyof Answers>(name: N, parameters: Parameters | null) {
  const { capture } = usePlace();
  const quick =
    name === "event" || name === "events" ? { estimate: parameters?.estimate ?? 0 } : {};
  return useUrl<Answers[N]>(
    parameters && urlOf(name, "json", { capture, ...parameters, ...quick }),
  );
}

/** The event with its estimated time, and a submit with its findings, once there is time for that. */
export function useEstimated(node: EventNode) {
  const lacksTime = node.estimated_ns === undefined && !node.failed;
  const { data } = useQuery("event", lacksTime ? { event: node.id, estimate: 1 } : null);
  return data?.id === node.id ? data : node;
}

export const PAGE = 200;

/** The page of a paged query that holds this index. */
export function usePage<N extends keyof Answers>(name: N, parameters: Parameters, index: number) {
  return useQuery(name, { ...parameters, offset: index - (index % PAGE), limit: PAGE });
}

/** Gives a URL for an image element. */
export function usePng(name: keyof Answers, parameters: Parameters | null): Result<string> {
  const { capture } = usePlace();
  const result = useUrl<Blob>(
    parameters && urlOf(name, "png", { capture, ...parameters, compress: 0 }),
  );
  const [url, setUrl] = useState<string>();

  useEffect(() => {
    const made = result.data && URL.createObjectURL(result.data);
    setUrl(made);
    return () => URL.revokeObjectURL(made ?? "");
  }, [result.data]);
  return { ...result, data: result.data && url };
}

/** For a question that a key or a button asks once. */
export function ask<N extends keyof Answers>(name: N, parameters: Parameters) {
  const url = urlOf(name, "json", parameters);
  return new Promise<Answers[N]>((resolve, reject) => {
    const settle = () => {
      const result = requests.get(url)?.get();
      if (result?.loading !== false) return;
      stop();
      if (result.error === undefined) resolve(result.data as Answers[N]);
      else reject(new Error(result.error));
    };
    const stop = watch(url, settle);
    settle();
  });
}
