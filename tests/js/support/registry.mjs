// As much of an npm registry as `npm install` needs, and a project that knows no other.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { run } from "./children.mjs";
import { scratchFolder } from "./common.mjs";

/** Serves `tarballs` until test `t` ends. `downloads` names the packages that were fetched. */
export async function startRegistry(t, tarballs) {
  const [requests, downloads, routes] = [[], [], new Map()];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const answer = routes.get(decodeURIComponent(request.url));
    response.writeHead(answer ? 200 : 404).end(answer?.() ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;

  for (const tarball of tarballs) {
    const manifest = JSON.parse(run("tar", ["-xzOf", tarball, "package/package.json"]));
    const [{ name, version }, bytes] = [manifest, readFileSync(tarball)];
    const path = `/${name}/-/${version}.tgz`;
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    const versions = { [version]: { ...manifest, dist: { tarball: url + path, integrity } } };
    routes.set(`/${name}`, () =>
      JSON.stringify({ name, "dist-tags": { latest: version }, versions }),
    );
    routes.set(path, () => {
      downloads.push(name);
      return bytes;
    });
  }
  return { url, requests, downloads };
}

/** An empty project, with a cache of its own and none of this machine's settings for npm. */
export function projectOn(registry) {
  const [folder, home] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(folder, "package.json"), "{}");
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: home }, timeout: 120_000 };
  const flags = [`--registry=${registry.url}`, `--globalconfig=${join(home, "none")}`];
  flags.push("--no-audit", "--no-fund", "--no-update-notifier");
  return { folder, npm: (...args) => promisify(execFile)("npm", [...args, ...flags], options) };
}
