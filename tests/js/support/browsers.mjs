// The browser that the task runner names, kept from every host but loopback, and a site for it.

import { once } from "node:events";
import { createServer } from "node:http";
import { basename } from "node:path";
import { setting } from "./common.mjs";

/** Serves `files`, each a type and a body, under the policy in the query. Gives `origin` too. */
export async function serveSite(files, defaultPolicy) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    // Firefox also uses this server as its proxy, and then asks for whole URLs.
    if (!request.url.startsWith("/") || !Object.hasOwn(files, pathname)) {
      return response.writeHead(404).end();
    }
    const [type, body] = files[pathname];
    const policy = searchParams.get("policy") ?? defaultPolicy;
    response.writeHead(200, { "content-type": type, "content-security-policy": policy }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return { port, origin: `http://127.0.0.1:${port}`, close: () => server.close() };
}

const LAUNCH_TIMEOUT_MS = 180_000;

/** Playwright drives only its own build of Firefox. Puppeteer's pages have the same few calls. */
export async function launchBrowser(site) {
  const options = { executablePath: setting("BROWSER"), timeout: LAUNCH_TIMEOUT_MS };
  if (basename(options.executablePath).startsWith("firefox")) {
    const { launch } = await import("puppeteer-core");
    const extraPrefsFirefox = {
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": site.port,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": site.port,
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
      "network.dns.disabled": true,
    };
    return launch({ ...options, browser: "firefox", extraPrefsFirefox });
  }
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    ...options,
    // Chromium's sandbox refuses to start as root.
    chromiumSandbox: process.getuid?.() !== 0,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
