// Takes a pasted ID apart. snowmint reads its values; this file only names and measures the fields.

import { decode, Layout } from "snowmint";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {number} width In bits.
 * @property {"time" | "place" | "machine" | "count" | "random" | "fixed"} role
 * @property {string} note
 */

/**
 * @typedef {object} Anatomy
 * @property {string} kind
 * @property {number | null} timestampMs
 * @property {(Field & { bits: string })[]} fields From the highest bit down.
 */

/**
 * The 32 hex digits of a UUID in any usual spelling, or null.
 *
 * @param {string} text
 * @returns {string | null}
 */
export function uuidDigits(text) {
  const digits = text.trim().replace(/^urn:uuid:|[{}-]/gi, "");
  return /^[0-9a-f]{32}$/i.test(digits) ? digits : null;
}

/**
 * Throws a `SnowmintError` that says what is wrong with the ID or the layout.
 *
 * @param {string} text
 * @param {string} layout
 * @returns {Anatomy}
 */
export function dissect(text, layout) {
  const digits = uuidDigits(text);
  return digits ? dissectUuid(digits) : dissectSnowflake(text, new Layout(layout));
}

/**
 * @param {string} text
 * @param {Layout} layout
 * @returns {Anatomy}
 */
function dissectSnowflake(text, layout) {
  const { timestampMs, worker } = decode(text, layout);
  const { timeBits, workerBits, datacenterBits, sequenceBits, tickMs } = layout;
  const epoch = new Date(layout.epochMs).toISOString().slice(0, 10);
  const place = datacenterBits
    ? [
        field("datacenter", datacenterBits, "place", `high bits of worker ${worker}`),
        field("machine", workerBits - datacenterBits, "machine", `low bits of worker ${worker}`),
      ]
    : [field("worker", workerBits, "place", "who minted it")];
  const sequence = field("sequence", sequenceBits, "count", "its place in the tick");
  const fields = [
    field("unused", 64 - timeBits - workerBits - sequenceBits, "fixed", "always zero"),
    field("time", timeBits, "time", `ticks of ${tickMs} ms since ${epoch}`),
    ...(layout.order === "worker-sequence" ? [...place, sequence] : [sequence, ...place]),
  ];
  return { kind: "Snowflake ID", timestampMs, fields: cut(BigInt(text), fields) };
}

/**
 * @param {string} digits
 * @returns {Anatomy}
 */
function dissectUuid(digits) {
  const value = BigInt(`0x${digits}`);
  // Only the variant of RFC 9562 has versions.
  if (!/[89ab]/i.test(digits[16])) {
    const all = field("data", 128, "random", "not of the variant of RFC 9562");
    return { kind: "UUID", timestampMs: null, fields: cut(value, [all]) };
  }
  const version = Number.parseInt(digits[12], 16);
  /** @type {(width: number) => Field} */
  const rest = (width) =>
    version === 4 || version === 7
      ? field("random", width, "random", version === 4 ? "reveals nothing" : "may hold a counter")
      : field("data", width, "random", "as its version defines");
  const fields = [
    version === 7 ? field("time", 48, "time", "Unix milliseconds") : rest(48),
    field("version", 4, "place", "the kind of UUID"),
    rest(12),
    field("variant", 2, "machine", "RFC 9562"),
    rest(62),
  ];
  const timestampMs = version === 7 ? decode(digits).timestampMs : null;
  return { kind: `UUIDv${version}`, timestampMs, fields: cut(value, fields) };
}

/** @type {(name: string, width: number, role: Field["role"], note: string) => Field} */
const field = (name, width, role, note) => ({ name, width, role, note });

/**
 * Gives each field its bits of `value`, and drops those that have none.
 *
 * @param {bigint} value
 * @param {Field[]} fields
 * @returns {Anatomy["fields"]}
 */
function cut(value, fields) {
  const width = fields.reduce((sum, field) => sum + field.width, 0);
  const bits = [...value.toString(2).padStart(width, "0")];
  return fields
    .filter((field) => field.width > 0)
    .map((field) => ({ ...field, bits: bits.splice(0, field.width).join("") }));
}
