/** The stable codes. A later version may add more. */
export type ErrorCode =
  | "invalid_argument"
  | "invalid_id"
  | "clock_moved_backwards"
  | "clock_skew"
  | "sequence_exhausted"
  | "time_exhausted"
  | "no_free_worker"
  | "lease_expired"
  | "layout_mismatch"
  | "store_unavailable"
  | "store_denied"
  | "store_unsafe"
  | "store_corrupt"
  | "counter_exhausted"
  | "forked"
  | "closed"
  | "unsupported"
  | "entropy_unavailable"
  | "internal";

const BRAND = Symbol.for("snowmint.SnowmintError");

/** Every error that snowmint throws. Thrown by a leaser, it keeps its code. */
export class SnowmintError extends Error {
  readonly code: ErrorCode;
  /** What a leaser, a clock or the runtime threw, if that was the reason. */
  declare readonly cause?: unknown;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }

  static {
    Object.defineProperties(SnowmintError.prototype, {
      name: { value: "SnowmintError", writable: true, configurable: true },
      [BRAND]: { value: true },
    });
    // Each entry of the package has its own copy of this class, and `instanceof` accepts them all.
    Object.defineProperty(SnowmintError, Symbol.hasInstance, {
      value(this: typeof SnowmintError, value: unknown): boolean {
        return this === SnowmintError
          ? BRAND in Object(value)
          : Function.prototype[Symbol.hasInstance].call(this, value);
      },
    });
  }
}

/** @internal By its message, since runtimes and realms differ in its class. */
export function isStackOverflow(error: unknown): boolean {
  const message = String((error as Error | undefined)?.message);
  return message.includes("call stack size") || message.includes("too much recursion");
}
