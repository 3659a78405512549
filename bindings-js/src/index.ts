export { Blocks, type BlocksOptions } from "./blocks.js";
export { engine } from "./engine.js";
export { type ErrorCode, SnowmintError } from "./error.js";
export { bounds, compose, decode, Layout, timestampsMs } from "./layout.js";
export type { Lease, LeaseRequest, Leaser } from "./leaser.js";
export { type Logger, setLogger } from "./logger.js";
export { Cipher, type CipherOptions, scatter } from "./public-ids.js";
export { Snowflake, type SnowflakeOptions } from "./snowflake.js";
export {
  Codec,
  type CodecOptions,
  fromBase32,
  parseTypeid,
  toBase32,
  typeid,
} from "./text-forms.js";
export type { Clock, Decoded, Id, LogLevel, Stats, Time } from "./types.js";
export { Uuid7Generator, type Uuid7GeneratorOptions } from "./uuid7-generator.js";
export {
  parseUuid,
  uuid4,
  uuid7,
  uuid7At,
  uuid7Batch,
  uuid7Bounds,
  uuid7Bytes,
  uuid7TimestampMs,
  uuidTimestampMs,
} from "./uuids.js";
