// Reads a pasted ID in any form, and says what that form is called.

import { Codec, fromBase32, SnowmintError, toBase32 } from "snowmint";

/**
 * @typedef {object} Pasted
 * @property {bigint | string} id A Snowflake ID, or a UUID in its usual spelling.
 * @property {"ULID" | "TSID" | "TypeID" | "Codec text" | "Bytes" | null} form Null for the usual.
 */

/**
 * Throws a `SnowmintError` that says what is wrong with the text.
 *
 * @param {string} text
 * @returns {Pasted}
 */
export function read(text) {
  // A binary column, as the clients of PostgreSQL and MySQL print it.
  const hex = /^[\\0]x((?:[0-9a-f]{2})+)$/i.exec(text)?.[1];
  if (hex) {
    const bytes = Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
    return { id: idOf(bytes), form: "Bytes" };
  }
  const prefix = /^(.*)_[^_]{13}$/.exec(text)?.[1];
  if (prefix) return { id: new Codec(prefix).decode(text), form: "Codec text" };
  const id = idOf(text);
  if (typeof id === "bigint") return { id, form: /^\d+$/.test(text) ? null : "TSID" };
  return { id, form: text.includes("_") ? "TypeID" : text.length === 26 ? "ULID" : null };
}

/** @type {(value: string | Uint8Array) => bigint | string} `toBase32` reads every other form. */
const idOf = (value) => fromBase32(toBase32(value));

/**
 * The result of `action`, or null if snowmint refuses it.
 *
 * @template T
 * @param {() => T} action
 * @returns {T | null}
 */
export function unlessRefused(action) {
  try {
    return action();
  } catch (error) {
    if (error instanceof SnowmintError) return null;
    throw error;
  }
}
