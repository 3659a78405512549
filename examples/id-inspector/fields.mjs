// Takes a pasted ID apart. snowmint reads its values; this file only names and measures the fields.

import { decode, Layout, toBase32, uuidTimestampMs } from "snowmint";
import { unlessRefused } from "./forms.mjs";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {number} width In bits.
 * @property {"time" | "place" | "machine" | "count" | "shard" | "random" | "fixed"} role
 * @property {string} note
 */

/**
 * @typedef {object} Anatomy
 * @property {string} kind
 * @property {number | null} timestampMs
 * @property {(Field & { bits: string })[]} fields From the highest bit down.
 */

/**
 * Throws a `SnowmintError` that says what is wrong with the layout, or why the ID does not fit it.
 *
 * @param {import("./forms.mjs").Pasted} pasted
 * @param {string} layout
 * @returns {Anatomy}
 */
export function dissect({ id, form }, layout) {
  if (form === "ULID") return dissectUlid(String(id));
  const anatomy =
    typeof id === "bigint" ? dissectSnowflake(id, new Layout(layout)) : dissectUuid(id);
  return form ? { ...anatomy, kind: `${form} of a ${anatomy.kind}` } : anatomy;
}

/**
 * @param {bigint} id
 * @param {Layout} layout
 * @returns {Anatomy}
 */
function dissectSnowflake(id, layout) {
  const { timestampMs, worker } = decode(id, layout);
  const { timeBits, workerBits, datacenterBits, sequenceBits, shardBits, tickMs } = layout;
  const epoch = new Date(layout.epochMs).toISOString().slice(0, 10);
  const place = datacenterBits
    ? [
        field("datacenter", datacenterBits, "place", `high bits of worker ${worker}`),
        field("machine", workerBits - datacenterBits, "machine", `low bits of worker ${worker}`),
      ]
    : [field("worker", workerBits, "place", "who minted it")];
  const sequence = field("sequence", sequenceBits, "count", "its place in the tick");
  const fields = [
    field("unused", 64 - timeBits - workerBits - sequenceBits - shardBits, "fixed", "always zero"),
    field("time", timeBits, "time", `ticks of ${tickMs} ms since ${epoch}`),
    ...(layout.order === "worker-sequence" ? [...place, sequence] : [sequence, ...place]),
    field("shard", shardBits, "shard", "where its row lives"),
  ];
  return { kind: "Snowflake ID", timestampMs, fields: cut(id, fields) };
}

/** @type {(uuid: string) => bigint} */
const bitsOf = (uuid) => BigInt(`0x${uuid.replaceAll("-", "")}`);

/**
 * @param {string} uuid
 * @returns {Anatomy}
 */
function dissectUlid(uuid) {
  const fields = [
    field("time", 48, "time", "Unix milliseconds"),
    field("random", 80, "random", "may hold a counter"),
  ];
  // As a UUID, its random bits would be read as a version.
  const timestampMs = uuidTimestampMs(toBase32(uuid));
  return { kind: "ULID", timestampMs, fields: cut(bitsOf(uuid), fields) };
}

/**
 * @param {string} uuid
 * @returns {Anatomy}
 */
function dissectUuid(uuid) {
  const [, , [versionDigit], [variantDigit]] = uuid.split("-");
  // Only the variant of RFC 9562 has versions.
  if (!"89ab".includes(variantDigit)) {
    const all = field("data", 128, "random", "not of the variant of RFC 9562");
    return { kind: "UUID", timestampMs: null, fields: cut(bitsOf(uuid), [all]) };
  }
  const version = Number.parseInt(versionDigit, 16);
  const [high, middle, low] = partsOfVersion(version);
  const fields = [
    ...high,
    field("version", 4, "place", "the kind of UUID"),
    middle,
    field("variant", 2, "machine", "RFC 9562"),
    ...low,
  ];
  const timestampMs = unlessRefused(() => uuidTimestampMs(uuid));
  return { kind: `UUIDv${version}`, timestampMs, fields: cut(bitsOf(uuid), fields) };
}

/**
 * What lies above a UUID's version, between that and its variant, and below.
 *
 * @param {number} version
 * @returns {[Field[], Field, Field[]]}
 */
function partsOfVersion(version) {
  if (version === 1 || version === 6) {
    const [first, last] = version === 1 ? ["low", "high"] : ["high", "low"];
    /** @type {(part: string, width: number) => Field} */
    const time = (part, width) => field(`time ${part}`, width, "time", "100 ns steps since 1582");
    const clock = field("clock sequence", 14, "count", "changes with the clock");
    const node = field("node", 48, "random", "a MAC address, or random");
    return [[time(first, 32), time("middle", 16)], time(last, 12), [clock, node]];
  }
  /** @type {(width: number) => Field} */
  const rest = (width) =>
    version === 4 || version === 7
      ? field("random", width, "random", version === 4 ? "reveals nothing" : "may hold a counter")
      : field("data", width, "random", "as its version defines");
  const high = version === 7 ? field("time", 48, "time", "Unix milliseconds") : rest(48);
  return [[high], rest(12), [rest(62)]];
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
