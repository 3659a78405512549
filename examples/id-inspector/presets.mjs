// A Snowflake ID does not carry its layout, but most presets give it a date that cannot be right.

import { decode, Layout } from "snowmint";
import { unlessRefused } from "./forms.mjs";

export const PRESETS = [
  "default",
  "twitter",
  "discord",
  "instagram",
  "sonyflake",
  "sonyflake2",
  "tsid",
  "mastodon",
];

const DAY_MS = 86_400_000;
/** Twitter's IDs are the oldest. */
const FIRST_SNOWFLAKE_MS = new Layout("twitter").epochMs;

/**
 * The time that `preset` gives the ID, and whether an ID could have been made then.
 *
 * @param {bigint} id
 * @param {string} preset
 * @returns {{ timestampMs: number | null, verdict: "plausible" | "too early" | "in the future" | "too wide" }}
 */
export function judge(id, preset) {
  const layout = new Layout(preset);
  const timestampMs = unlessRefused(() => decode(id, layout).timestampMs);
  if (timestampMs === null) return { timestampMs, verdict: "too wide" };
  // Any small number, such as a serial key, falls on a layout's first day.
  const earliestMs = Math.max(layout.epochMs + DAY_MS, FIRST_SNOWFLAKE_MS);
  if (timestampMs < earliestMs) return { timestampMs, verdict: "too early" };
  return {
    timestampMs,
    verdict: timestampMs > Date.now() + DAY_MS ? "in the future" : "plausible",
  };
}
