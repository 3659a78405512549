// Times rivals in turn, round after round, in any runtime, and gives `cargo xtask bench` its lines.

const ROUNDS = 201;
const WARM_UP_ROUNDS = 30;
/** Fits one tick of a peer's 12-bit sequence, so that no rival waits or fails. */
export const BURST = 4000;

let loops = 0;

/**
 * Compiles each loop apart, so that V8 sees one callee in it, as it would in a user's program.
 * Results go to `kept`, so that it cannot drop the work.
 */
function loopOf(body, mint) {
  const source = `const kept = new Array(64).fill(null); ${body}; return kept; // ${loops++}`;
  const loop = new Function("count", "mint", source);
  return (count) => loop(count, mint);
}

const EACH = "for (let index = 0; index < count; index++)";
const READ_ALL = `${EACH} kept[index & 63] = list[index].charCodeAt(index & 15)`;
const LIST = `const list = new Array(count); ${EACH} list[index] = mint()`;

export const values = (mint) => loopOf(`${EACH} kept[index & 63] = mint()`, mint);
/** V8 joins a string's parts only when it is read. */
export const texts = (mint) =>
  loopOf(`${EACH} kept[index & 63] = mint().charCodeAt(index & 15)`, mint);
export const listedValues = (mint) => loopOf(`${LIST}; kept[0] = list[count - 1]`, mint);
export const listedTexts = (mint) => loopOf(`${LIST}; ${READ_ALL}`, mint);
export const batchedValues = (mint) => loopOf("kept[0] = mint(count)[count - 1]", mint);
export const batchedTexts = (mint) => loopOf(`const list = mint(count); ${READ_ALL}`, mint);

export class Races {
  lines = [];

  constructor(runtime) {
    this.runtime = runtime;
  }

  report(work, unit, role, name, samples) {
    const text = samples.map((sample) => sample.toFixed(3)).join(" ");
    this.lines.push([`${this.runtime} ${work}`, unit, role, name, text].join("\t"));
  }

  /** Times single calls, each after a sleep, as most services mint. */
  raceAfterSleep(work, rivals) {
    const neverWoken = new Int32Array(new SharedArrayBuffer(4));
    const once = rivals.map(([role, name, loop]) => [role, name, loop, 1]);
    this.race(`${work}, every few ms`, once, () => Atomics.wait(neverWoken, 0, 0, 1));
  }

  /** A rival is its role, its name, a loop that takes a count, and that count. */
  race(work, rivals, beforeTurn = () => {}) {
    const samples = rivals.map(() => []);
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      const lastTick = Date.now();
      while (Date.now() === lastTick);
      for (let turn = 0; turn < rivals.length; turn++) {
        const index = (round + turn) % rivals.length;
        const [, , loop, count = BURST] = rivals[index];
        beforeTurn();
        const start = performance.now();
        loop(count);
        samples[index].push(((performance.now() - start) * 1e6) / count);
      }
    }
    for (const [index, [role, name]] of rivals.entries()) {
      this.report(work, "ns", role, name, samples[index].slice(WARM_UP_ROUNDS));
    }
  }
}
