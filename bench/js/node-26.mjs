// Measures the addon in Node 26, which has a UUIDv7 of its own and a newer compiler for bigints.

import { randomUUIDv7 } from "node:crypto";
import { Races, texts } from "./race.mjs";
import { raceDecoding, uuidRivals } from "./rivals.mjs";

const races = new Races("Node 26");
races.race("UUIDv7 text", [...uuidRivals, ["peer", "crypto.randomUUIDv7", texts(randomUUIDv7)]]);
raceDecoding(races);
console.log(races.lines.join("\n"));
