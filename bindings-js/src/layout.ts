import { argument, checkColumn, typeName } from "./arguments.js";
import { call, callOnColumn } from "./call.js";
import { current } from "./engine.js";
import { Handle } from "./handle.js";
import type { Argument } from "./protocol.js";
import type { Decoded, Id, Time } from "./types.js";

/** How the bits of a Snowflake ID are shared out. */
export class Layout {
  declare readonly epochMs: number;
  declare readonly tickMs: number;
  declare readonly timeBits: number;
  declare readonly workerBits: number;
  declare readonly sequenceBits: number;
  /** How many of the worker's top bits name a datacenter. 0 if there is no split. */
  declare readonly datacenterBits: number;
  /** How many of an ID's lowest bits name its shard. 0 if there is none. */
  declare readonly shardBits: number;
  declare readonly order: "worker-sequence" | "sequence-worker";
  /** The last Unix millisecond in which an ID can be minted. */
  declare readonly endMs: number;
  declare readonly maxWorker: number;
  declare readonly maxSequence: number;
  declare readonly maxShard: number;
  readonly #spec: string;

  /** From a preset's name, or a spec string such as `"twitter,worker=8,sequence=14"`. */
  constructor(spec?: Layout | string) {
    const { spec: canonical, ...fields } = call("layout", { layout: layoutArgument(spec) });
    this.#spec = canonical;
    Object.freeze(Object.assign(this, fields));
  }

  /** The canonical spec string. */
  toString(): string {
    return this.#spec;
  }
}

/** Null stands for the default layout. */
function layoutArgument(layout: unknown): Argument | null {
  return layout == null ? null : argument(layout instanceof Layout ? String(layout) : layout);
}

/**
 * The fields of a Snowflake ID, a TSID, a UUID of version 1, 6 or 7, a TypeID or a ULID. A number is
 * refused: it has already lost digits.
 */
export function decode(id: Id, layout?: Layout | string): Decoded {
  return (
    decodeDirectly(id, layout) ??
    call("decode", { id: argument(id), layout: layoutArgument(layout) })
  );
}

/** The engine never frees a layout that it keeps. */
const MOST_KEPT = 32;
let keptLayouts: Map<unknown, Handle> | undefined;
/** Saves the look-up, which would take as long as the decoding. */
let lastKept: { layout: unknown; handle: Handle } | undefined;

/** Many times as fast as a request, which is left to give the errors. */
function decodeDirectly(id: unknown, layout: unknown): Decoded | null {
  const handle =
    lastKept !== undefined && lastKept.layout === layout ? lastKept.handle : kept(layout);
  if (handle === undefined) return null;
  if (typeof id === "bigint") return current().decode(id, handle.number);
  return typeof id === "string" ? current().decodeText(id, handle.number) : null;
}

function kept(layout: unknown): Handle | undefined {
  keptLayouts ??= new Map();
  const key = layout instanceof Layout ? layout.toString() : layout;
  let handle = keptLayouts.get(key);
  if (handle === undefined && keptLayouts.size < MOST_KEPT) {
    handle = keep(layoutArgument(layout));
    keptLayouts.set(key, handle);
  }
  lastKept = handle && { layout, handle };
  return handle;
}

function keep(layout: Argument | null): Handle {
  return new Handle(() => ({ handle: call("keepLayout", { layout }) }));
}

/** The Unix millisecond of each Snowflake ID. An error names the index of the ID at fault. */
export function timestampsMs(
  ids: BigInt64Array | BigUint64Array,
  layout?: Layout | string,
): Float64Array {
  checkColumn("the IDs", ids);
  const column = new BigUint64Array(ids);
  const isSigned = typeName(ids) === "BigInt64Array";
  callOnColumn("timestampsMs", { isSigned, layout: layoutArgument(layout) }, column);
  return new Float64Array(column.buffer);
}

/** The ID that has these fields. Nothing makes it unique. Only some layouts have a `shard`. */
export function compose(
  time: Time,
  worker: number,
  sequence: number,
  layout?: Layout | string,
  shard?: number | bigint,
): bigint {
  const fields = { time: argument(time), worker: argument(worker), sequence: argument(sequence) };
  const rest = { layout: layoutArgument(layout), shard: shard == null ? null : argument(shard) };
  return BigInt(call("compose", { ...fields, ...rest }));
}

/** The least and the greatest ID of an instant, for range scans. */
export function bounds(time: Time, layout?: Layout | string): [bigint, bigint] {
  const [least, greatest] = call("bounds", {
    time: argument(time),
    layout: layoutArgument(layout),
  });
  return [BigInt(least), BigInt(greatest)];
}
