// SPDX-License-Identifier: MIT
// Chooses what to show when the URL names no event.
import { useEffect } from "react";

import type { Summary } from "../data/answers";
import { PAGE, useQuery } from "../data/client";
import { adjust, type Move } from "../data/place";
import { toDifference } from "../panels/Compare";
import { Failure, Notice } from "../widgets/Answer";
import { toProblem } from "./Problems";

function useDestination(summary: Summary): { move?: Move; error?: string } {
  const { first_failure: failure, complete, captures, submits } = summary;
  const isCalm = complete && !failure && submits > 0;
  const failed = useQuery("event", failure ? { event: failure } : null);
  const diff = useQuery("diff", isCalm && captures > 1 ? {} : null);
  const offset = Math.max(submits - PAGE, 0);
  const latest = useQuery("events", isCalm && captures === 1 ? { offset } : null);
  const drawn = latest.data?.events.filter(({ label }) => label.includes("render")).at(-1);
  const event = drawn?.id ?? submits;
  const last = useQuery("event", latest.data ? { event } : null);
  const commands = useQuery("events", last.data ? { event } : null);
  const problem = (failed.data ?? last.data)?.problems.find(
    ({ kind }) => failure ?? kind === "fault",
  );
  const render = commands.data?.events.filter(({ kind }) => kind === "render").at(-1);

  if (problem) return { move: toProblem(problem) };
  if (failed.data) return { move: { event: failure } };
  if (diff.data) return { move: toDifference(diff.data) };
  if (render) return { move: { event: render.id, tab: "pictures" } };
  if (commands.data) return { move: { event: commands.data.events.at(-1)?.id ?? event } };
  return { error: failed.error ?? diff.error ?? latest.error ?? last.error ?? commands.error };
}

export function Opening({ summary }: { summary: Summary }) {
  const { move, error } = useDestination(summary);

  useEffect(() => move && adjust(move));
  if (error) return <Failure text={error} />;
  if (summary.first_failure)
    return <Notice>Submit {summary.first_failure} failed. Replaying it to find where…</Notice>;
  if (!summary.complete)
    return <Notice>Looking through the capture for a fault. You can choose an event now.</Notice>;
  return <Notice>{summary.submits ? "Replaying…" : "This capture has no submits."}</Notice>;
}
