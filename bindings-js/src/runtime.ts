interface Process {
  versions?: object;
  on?(event: "exit", listener: () => void): unknown;
  off?(event: "exit", listener: () => void): unknown;
  emitWarning?(text: string, type: string): void;
}

/** Nothing in the Edge runtime of Next.js, whose `process` lacks `versions` and only throws. */
export function nodeProcess(): Process | undefined {
  const { process } = globalThis as { process?: Process };
  return process?.versions && process;
}
