// Draws the ID in the input, anew at each change. What was pasted is only ever set as text.

import { SnowmintError, toBase32, uuid7 } from "snowmint";
import { dissect } from "./fields.mjs";
import { read } from "./forms.mjs";
import { judge, PRESETS } from "./presets.mjs";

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

const presetButtons = PRESETS.map((preset) => {
  const [date, verdict] = [element("small", "date"), element("small", "verdict")];
  const button = element("button", "", preset, date, verdict);
  button.addEventListener("click", () => show({ layout: preset }));
  part("presets").append(button);
  return { preset, button, date, verdict };
});

/** @param {bigint} id */
function drawLayouts(id) {
  for (const { preset, button, date, verdict } of presetButtons) {
    const { timestampMs, verdict: text } = judge(id, preset);
    date.textContent = timestampMs === null ? "no date" : formatTime(timestampMs).split(" ")[0];
    verdict.textContent = text;
    button.classList.toggle("plausible", text === "plausible");
    button.setAttribute("aria-pressed", String(preset === layoutInput.value));
  }
  part("layouts").hidden = false;
}

/** @param {{ id?: string, layout?: string }} change */
function show({ id, layout }) {
  if (id) idInput.value = id;
  if (layout) layoutInput.value = layout;
  // An ID that was copied from JSON comes with its quotes.
  const text = idInput.value.trim().replace(/^"(.*)",?$/, "$1");
  for (const name of ["result", "problem", "layouts"]) part(name).hidden = true;
  if (text === "") return;
  try {
    const pasted = read(text);
    // First, so that another layout can be chosen if this one is refused.
    if (typeof pasted.id === "bigint") drawLayouts(pasted.id);
    drawAnatomy(dissect(pasted, layoutInput.value));
    part("usual").textContent = String(pasted.id);
    part("base32").textContent = toBase32(pasted.id);
    part("encrypted").hidden = pasted.form !== "Codec text";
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
