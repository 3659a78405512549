export { Blocks } from "./blocks.js";
export { engine } from "./engine.js";
export { type ErrorCode, SnowmintError } from "./error.js";
export { bounds, compose, type Decoded, decode, Layout } from "./layout.js";
export type { Lease, LeaseRequest, Leaser } from "./leaser.js";
export { type Logger, type LogLevel, setLogger } from "./logger.js";
export { Cipher, type CipherOptions, scatter } from "./public-ids.js";
export { Snowflake } from "./snowflake.js";
export type { BlocksOptions, Clock, Id, SnowflakeOptions, Stats, Time } from "./types.js";
export { Uuid7Generator, type Uuid7GeneratorOptions } from "./uuid7-generator.js";
export {
  uuid4,
  uuid7,
  uuid7At,
  uuid7Batch,
  uuid7Bounds,
  uuid7Bytes,
  uuid7TimestampMs,
} from "./uuids.js";
