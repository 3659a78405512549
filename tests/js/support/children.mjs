// Runs code in other processes and threads. A `program` travels as source text, so it sees
// only its two arguments: the package, and an input that survives JSON.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { Worker } from "node:worker_threads";

const ENGINE_FLAGS = process.execArgv.filter((flag) => flag === "--no-addons");
// With this variable, a child would take itself for a file of the test runner.
const { NODE_TEST_CONTEXT: _, ...ENVIRONMENT } = process.env;

const source = (program, input) =>
  `import("snowmint").then((snowmint) => (${program})(snowmint, ${JSON.stringify(input)}))`;

/** Runs a command that must end by itself with status 0, and returns its output. */
export function run(command, args, env = {}) {
  const options = { encoding: "utf8", timeout: 120_000, env: { ...ENVIRONMENT, ...env } };
  const { error, status, stdout, stderr } = spawnSync(command, args, options);
  assert.ifError(error);
  assert.equal(status, 0, `${stdout}\n${stderr}`);
  return stdout.trim();
}

/** Runs Node on the engine of this process. */
export function runNode(args, env) {
  return run(process.execPath, [...ENGINE_FLAGS, ...args], env);
}

export function runProgram(program, input, flags = []) {
  return runNode([...flags, "--eval", source(program, input)]);
}

/** Starts a process that is killed when test `t` ends. */
export function startProgram(t, program, input) {
  return start(t, process.execPath, [...ENGINE_FLAGS, "--eval", source(program, input)]);
}

/** Likewise, for any command. */
export function start(t, command, args, env = {}) {
  const child = spawn(command, args, {
    env: { ...ENVIRONMENT, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return { child, nextLine: async () => (await lines.next()).value };
}

/** Resolves to what `program` returns, once its thread has ended by itself. */
export function runThread(program, input) {
  const report = `.then((result) => require("node:worker_threads").parentPort.postMessage(result))`;
  return new Promise((resolve, reject) => {
    let result;
    new Worker(source(program, input) + report, { eval: true })
      .on("message", (message) => {
        result = message;
      })
      .on("error", reject)
      .on("exit", () => resolve(result));
  });
}
