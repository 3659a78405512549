// The races that run both in Node and in a page. `more` adds rivals that only one of them has.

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

export function raceUuids(races, more = []) {
  races.race("UUIDv7 text", [
    ["ours", "uuid7", texts(uuid7)],
    ["peer", "uniku", texts(uniku)],
    ["peer", "uuidv7", texts(uuidv7)],
    ["peer", "uuid", texts(v7)],
    ...more,
  ]);
}

export function raceSnowflakes(races, ids, more = []) {
  const snowyflake = new Snowyflake();
  races.race("Snowflake", [
    ["ours", "next", values(() => ids.next())],
    ["peer", "@sapphire/snowflake", values(() => sapphire.generate())],
    ["peer", "snowyflake", values(() => snowyflake.nextId())],
    ...more,
  ]);
}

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

export function raceDecoding(races) {
  const id = sapphire.generate();
  const text = String(id);
  const rivals = [
    ["ours", "decode of a bigint", values(() => decode(id))],
    ["ours", "decode of text", values(() => decode(text)), BURST / 10],
    ["peer", "@sapphire/snowflake", values(() => sapphire.deconstruct(id))],
  ];
  races.race("decoding", rivals);
}
