// The races that run both in Node and in a page.

import { Snowflake as Sapphire } from "@sapphire/snowflake";
import { decode, Snowflake, uuid7, uuid7Batch } from "snowmint";
import { Snowyflake } from "snowyflake";
import { uuidv7 as uniku } from "uniku/uuid/v7";
import { v7 } from "uuid";
import { uuidv7 } from "uuidv7";
import {
  BURST,
  batchedTexts,
  batchedValues,
  listedTexts,
  listedValues,
  texts,
  values,
} from "./race.mjs";

/** Has room for more IDs in a tick than a thread can ask for. */
export const WIDE_LAYOUT = "worker=2,sequence=20";

export const openWide = (leaser = "fixed:1") => Snowflake.open(leaser, { layout: WIDE_LAYOUT });

const sapphire = new Sapphire(1704067200000n);
const snowyflake = new Snowyflake();

export const uuidRivals = [
  ["ours", "uuid7", texts(uuid7)],
  ["peer", "uniku", texts(uniku)],
  ["peer", "uuidv7", texts(uuidv7)],
  ["peer", "uuid", texts(v7)],
];

export const snowflakeRivals = (ids) => [
  ["ours", "next", values(() => ids.next())],
  ["peer", "@sapphire/snowflake", values(() => sapphire.generate())],
  ["peer", "snowyflake", values(() => snowyflake.nextId())],
];

export function raceBatches(races, ids) {
  const buffer = new BigUint64Array(BURST);
  const fillBuffers = values(() => ids.fill(buffer));
  races.race("Snowflake list", [
    ["ours", "batch", batchedValues(ids.batch)],
    ["ours", "fill", (count) => fillBuffers(count / BURST), 25 * BURST],
    ["ours", "single calls", listedValues(() => ids.next())],
  ]);
  races.race("Snowflake text list", [
    ["ours", "batchStrings", batchedTexts(ids.batchStrings)],
    ["ours", "single calls", listedTexts(() => ids.nextString())],
  ]);
  races.race("UUIDv7 text list", [
    ["ours", "uuid7Batch", batchedTexts(uuid7Batch)],
    ["ours", "single calls", listedTexts(uuid7)],
  ]);
}

/** Of many IDs in turn, since V8 works out the fields of one constant ID as it compiles. */
export function raceDecoding(races) {
  const ids = Array.from({ length: 1024 }, () => sapphire.generate());
  const digits = ids.map(String);
  let turn = 0;
  const [id, text] = [() => ids[turn++ & 1023], () => digits[turn++ & 1023]];
  races.race("decoding", [
    ["ours", "decode", values(() => decode(id()))],
    ["peer", "@sapphire/snowflake", values(() => sapphire.deconstruct(id()))],
    ["peer", "snowyflake", values(() => snowyflake.deconstruct(id()))],
  ]);
  races.race("decoding text", [
    ["ours", "decode", values(() => decode(text()))],
    ["peer", "@sapphire/snowflake", values(() => sapphire.deconstruct(text()))],
    ["peer", "snowyflake", values(() => snowyflake.deconstruct(BigInt(text())))],
  ]);
}
