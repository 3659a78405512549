// Draws the ID in the input, anew at each change. What was pasted is only ever set as text.

import { decode, SnowmintError, uuid7 } from "snowmint";
import { dissect, uuidDigits } from "./fields.mjs";

const PRESETS = ["default", "twitter", "discord", "instagram", "sonyflake", "tsid", "mastodon"];

/** The example in Discord's documentation. */
const SAMPLE = { id: "175928847299117063", layout: "discord" };

/** @type {(id: string) => HTMLElement} */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const idInput = /** @type {HTMLInputElement} */ (part("id"));
const layoutInput = /** @type {HTMLInputElement} */ (part("layout"));

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

/** @type {(ms: number) => string} */
function formatTime(ms) {
  // A spec can reach further than a `Date`, whose JSON is then null.
  return new Date(ms).toJSON()?.replace("T", " ").replace("Z", " UTC") ?? `${ms} Unix ms`;
}

/** @param {import("./fields.mjs").Anatomy} anatomy */
function drawAnatomy({ kind, timestampMs, fields }) {
  part("kind").textContent = kind;
  part("time").textContent = timestampMs === null ? "" : formatTime(timestampMs);
  const cells = fields.flatMap(({ bits, role }) =>
    [...bits].map((bit) => element("span", `${role} ${bit === "1" ? "one" : "zero"}`, bit)),
  );
  part("bits").replaceChildren(...cells);
  const cards = fields.map(({ name, width, role, note, bits }) => {
    const value = BigInt(`0b${bits}`);
    const size = element("small", "", width === 1 ? "1 bit" : `${width} bits`);
    return element(
      "div",
      role,
      element("dt", "", element("span", "name", name), size),
      element("dd", "value", role === "random" ? `0x${value.toString(16)}` : String(value)),
      element("dd", "note", note),
    );
  });
  part("fields").replaceChildren(...cards);
}

/** @type {(text: string, preset: string) => string | null} */
function dateIn(text, preset) {
  try {
    return formatTime(decode(text, preset).timestampMs).split(" ")[0];
  } catch (error) {
    if (error instanceof SnowmintError) return null;
    throw error;
  }
}

const presetButtons = PRESETS.map((preset) => {
  const date = element("small", "");
  const button = element("button", "", preset, date);
  button.addEventListener("click", () => show({ layout: preset }));
  part("presets").append(button);
  return { preset, button, date };
});

/** @param {string} text */
function drawLayouts(text) {
  const dates = PRESETS.map((preset) => (uuidDigits(text) ? null : dateIn(text, preset)));
  part("layouts").hidden = dates.every((date) => date === null);
  for (const [index, { preset, button, date }] of presetButtons.entries()) {
    date.textContent = dates[index] ?? "too wide";
    button.setAttribute("aria-pressed", String(preset === layoutInput.value));
  }
}

/** @param {{ id?: string, layout?: string }} change */
function show({ id, layout }) {
  if (id) idInput.value = id;
  if (layout) layoutInput.value = layout;
  // An ID that was copied from JSON comes with its quotes.
  const text = idInput.value.trim().replace(/^"(.*)",?$/, "$1");
  part("result").hidden = true;
  part("problem").hidden = true;
  drawLayouts(text);
  if (text === "") return;
  try {
    drawAnatomy(dissect(text, layoutInput.value));
    part("result").hidden = false;
  } catch (error) {
    if (!(error instanceof SnowmintError)) throw error;
    part("problem").textContent = error.message;
    part("problem").hidden = false;
  }
}

document.addEventListener("input", () => show({}));
part("mint").addEventListener("click", () => show({ id: uuid7() }));
part("sample").addEventListener("click", () => show(SAMPLE));
show({ id: uuid7() });
