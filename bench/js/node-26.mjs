// Measures the addon against the UUIDv7 that Node has of its own from version 26.

import { randomUUIDv7 } from "node:crypto";
import { Races, texts } from "./race.mjs";
import { raceUuids } from "./rivals.mjs";

const races = new Races("Node 26");
raceUuids(races, [["peer", "crypto.randomUUIDv7", texts(randomUUIDv7)]]);
console.log(races.lines.join("\n"));
