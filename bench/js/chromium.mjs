// Weighs each entry as a page would get it, and runs `page.mjs`. Its arguments: esbuild and Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { Races } from "./race.mjs";

const TIMEOUT_MS = 600_000;

/** Without these a page's stopwatch has steps of 100 µs. */
const ISOLATED = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

const [esbuild, chromium] = process.argv.slice(2);

const bundle = (input) =>
  execFileSync(esbuild, ["--bundle", "--minify", "--format=esm"], { input, maxBuffer: 1 << 26 });

function sizes() {
  const races = new Races("Browser");
  for (const [role, name, source] of [
    ["ours", "snowmint/uuid", 'export * from "snowmint/uuid"'],
    ["ours", "snowmint/uuid/js", 'export * from "snowmint/uuid/js"'],
    ["ours", "snowmint", 'export * from "snowmint"'],
    ["peer", "uuid", 'export { v4, v7 } from "uuid"'],
    ["peer", "uuidv7", 'export { uuidv4, uuidv7 } from "uuidv7"'],
  ]) {
    races.report("bundle, gzipped", "KB", role, name, [gzipSync(bundle(source)).length / 1000]);
  }
  return races.lines.join("\n");
}

async function linesOfPage() {
  const files = {
    "/": ["text/html", '<script type="module" src="page.js"></script>'],
    "/page.js": ["text/javascript", bundle('import "./page.mjs"')],
  };
  const server = createServer(async (request, response) => {
    if (request.method === "POST") server.emit("lines", await text(request));
    const [type, body] = files[request.url] ?? ["text/plain", ""];
    response.writeHead(200, { "content-type": type, ...ISOLATED }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const flags = [
    ...["--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=profile"],
    ...["--disable-background-networking", "--disable-component-update", "--no-proxy-server"],
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    // Chromium's sandbox refuses to start as root.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ];
  const url = `http://127.0.0.1:${server.address().port}/`;
  const browser = spawn(chromium, [...flags, url], { stdio: "ignore" });
  const exited = once(browser, "exit");
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const failed = exited.then(([status]) => [`Chromium ended early, with status ${status}`]);
    return (await Promise.race([once(server, "lines", { signal }), failed]))[0];
  } finally {
    browser.kill();
    await exited;
    server.close();
  }
}

console.log(`${sizes()}\n${await linesOfPage()}`);
