import { current, type Instance } from "./engine.js";

export interface Created {
  handle: number;
  /** Where the engine keeps the 64 bits from which a successor continues, if it needs any. */
  address?: number;
}

/** Makes an object in the engine, from its predecessor's bits in digits. Runs no user's code. */
type Create = (word: string | null) => Created;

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

  /** Calls `free`, unless the object has gone with its instance. */
  free(free: (handle: number) => void): void {
    if (!this.#instance.hasTrapped) free(this.#number);
  }

  #createAgain(): void {
    const [buffer, at] = [this.#instance.memory?.buffer, this.#address];
    const word = buffer && at ? String(new BigUint64Array(buffer, at, 1)[0]) : null;
    const { handle, address } = this.#create(word);
    // No call comes between these, so a stack overflow leaves all of them old, or all new.
    this.#instance = current().instance();
    this.#number = handle;
    this.#address = address;
  }
}
