import { call } from "./call.js";
import { current } from "./engine.js";
import type { Instance } from "./engines/interface.js";
import { whenCollected } from "./lifetime.js";
import type { Created } from "./protocol.js";

/** Makes an object in the engine, from its predecessor's bits in digits. Runs no user's code. */
type Create = (bits: string | null) => Created;

/** The number of an object in the engine. After a trap, the object is made again on first use. */
export class Handle {
  readonly #create: Create;
  #instance: Instance;
  #number: number;
  #address: number | undefined;

  constructor(create: Create, first = create(null)) {
    this.#create = create;
    this.#instance = current().instance();
    this.#number = first.handle;
    this.#address = first.address;
  }

  /** Valid until a user's code runs, which may cause a trap. */
  get number(): number {
    if (this.#instance.hasTrapped) this.#createAgain();
    return this.#number;
  }

  /** Frees the object, unless it has gone with its instance. */
  free(): void {
    if (!this.#instance.hasTrapped) call("free", { handle: this.#number });
  }

  #createAgain(): void {
    const [buffer, at] = [this.#instance.memory?.buffer, this.#address];
    const bits = buffer && at ? String(new BigUint64Array(buffer, at, 1)[0]) : null;
    const { handle, address } = this.#create(bits);
    // No call comes between these, so a stack overflow leaves all of them old, or all new.
    this.#instance = current().instance();
    this.#number = handle;
    this.#address = address;
  }
}

/** The engine keeps the object for as long as anything refers to the result. */
export function holdWhileUsed(create: Create): { handle: Handle } {
  const handle = new Handle(create);
  const held = { handle };
  whenCollected(held, () => handle.free());
  return held;
}
