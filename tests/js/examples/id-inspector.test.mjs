import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { uuid7TimestampMs } from "snowmint";
import { launchBrowser, serveSite } from "../support/browsers.mjs";
import { bundle } from "../support/bundlers.mjs";
import { setting, UUID7 } from "../support/common.mjs";
import { copyExample } from "../support/examples.mjs";

const folder = copyExample("id-inspector");
const FILES = {
  "/": ["text/html", readFileSync(join(folder, "index.html"))],
  "/style.css": ["text/css", readFileSync(join(folder, "style.css"))],
  "/main.js": ["text/javascript", await bundle(join(folder, "main.mjs"))],
};
const uncaught = [];
let site;
let browser;
let page;

before(async () => {
  site = await serveSite(FILES, "");
  browser = await launchBrowser(site);
  page = await browser.newPage({ viewport: { width: 1100, height: 760 } });
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => uncaught.push(error));
  await page.goto(site.origin);
});

after(async () => {
  await browser?.close();
  site.close();
  assert.deepEqual(uncaught, []);
});

const texts = (selector) => page.locator(selector).allTextContents();
const drawnValue = async () => BigInt(`0b${(await texts("#bits span")).join("")}`);
const screenshot = (name) => page.screenshot({ path: join(setting("OUTPUT"), `${name}.png`) });

/** Each field's name, value and size, in the order in which they are drawn. */
async function drawnFields() {
  assert.ok(await page.isVisible("#result"), await page.textContent("#problem"));
  const [names, values, sizes] = await Promise.all([".name", ".value", "dt small"].map(texts));
  return names.map((name, at) => `${name} ${values[at]} in ${sizes[at]}`);
}

test("each click mints a greater UUIDv7, and draws its 128 bits", async () => {
  const first = await page.inputValue("#id");
  await page.click("#mint");
  const uuid = await page.inputValue("#id");
  assert.match(uuid, UUID7);
  assert.ok(uuid > first);
  assert.equal((await texts("#bits span")).length, 128);
  assert.equal(await drawnValue(), BigInt(`0x${uuid.replaceAll("-", "")}`));
  const [time, version] = await drawnFields();
  assert.equal(time, `time ${uuid7TimestampMs(uuid)} in 48 bits`);
  assert.equal(version, "version 7 in 4 bits");
  await screenshot("id-inspector-uuid");
});

test("a Snowflake ID is taken apart in the chosen layout", async () => {
  await page.click("#sample");
  assert.equal(await page.textContent("#time"), "2016-04-30 11:18:25.796 UTC");
  assert.equal(await drawnValue(), 175928847299117063n);
  assert.deepEqual(await drawnFields(), [
    "time 41944705796 in 42 bits",
    "datacenter 1 in 5 bits",
    "machine 0 in 5 bits",
    "sequence 7 in 12 bits",
  ]);
  await screenshot("id-inspector-snowflake");

  await page.fill("#id", ' "465233541865341384", ');
  await page.getByRole("button", { name: "sonyflake 2023-06-15" }).click();
  const [unused, , ...rest] = await drawnFields();
  assert.deepEqual(
    [unused, ...rest],
    ["unused 0 in 1 bit", "sequence 123 in 8 bits", "worker 456 in 16 bits"],
  );
});

test("any UUID is drawn, however it is spelt", async () => {
  for (const [pasted, kind, time] of [
    ["{017F22E2-79B0-7CC3-98C4-DC0C0C07398F}", "UUIDv7", "2022-02-22 19:22:22.000 UTC"],
    ["urn:uuid:919108f7-52d1-4320-9bac-f847db4148a8", "UUIDv4", ""],
    ["ffffffffffffffffffffffffffffffff", "UUID", ""],
  ]) {
    await page.fill("#id", pasted);
    assert.deepEqual(await texts("#kind:visible, #time"), [kind, time]);
  }
});

test("each other form is named, and drawn as the ID that it holds", async () => {
  const [uuid, time] = ["017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "2022-02-22 19:22:22.000 UTC"];
  const [id, idTime] = ["175928847299117063", "2016-04-30 11:18:25.796 UTC"];
  const [v1, v6] = ["c232ab00-9414-11ec-b3c8-9f6bdeced846", "1ec9414c-232a-6b00-b3c8-9f6bdeced846"];
  await page.click("#sample");
  for (const [pasted, ...expected] of [
    ["order_01fwhe4ydgfk1shh6w1g60eecf", "TypeID of a UUIDv7", time, uuid],
    ["01FWHE4YDG27PB7J4ZDFFCXP26", "ULID", time, "017f22e2-79b0-11ec-b3c8-9f6bdeced846"],
    ["\\x017f22e279b07cc398c4dc0c0c07398f", "Bytes of a UUIDv7", time, uuid],
    ["0x0271065AC1020007", "Bytes of a Snowflake ID", idTime, id],
    ["04W86BB0G4007", "TSID of a Snowflake ID", idTime, id],
    ["ord_04w86bb0g4007", "Codec text of a Snowflake ID", idTime, id],
    [v6, "UUIDv6", time, v6],
    [v1, "UUIDv1", time, v1],
  ]) {
    await page.fill("#id", pasted);
    assert.deepEqual(await texts("#kind:visible, #time, #usual"), expected);
    assert.equal(await page.isVisible("#encrypted"), pasted.startsWith("ord_"));
  }
  const [low, , , high, , ...rest] = await drawnFields();
  assert.deepEqual(
    [low, high],
    [`time low ${0xc232ab00} in 32 bits`, `time high ${0x1ec} in 12 bits`],
  );
  assert.deepEqual(rest, [`clock sequence ${0x33c8} in 14 bits`, "node 0x9f6bdeced846 in 48 bits"]);
  await screenshot("id-inspector-uuid1");
});

test("a shard is drawn in the lowest bits", async () => {
  await page.fill("#id", "59069222092914885");
  await page.fill("#layout", "worker=8,sequence=8,shard=6");
  const [unused, , ...rest] = await drawnFields();
  assert.equal(unused, "unused 0 in 1 bit");
  assert.deepEqual(rest, ["worker 7 in 8 bits", "sequence 3 in 8 bits", "shard 5 in 6 bits"]);
  await screenshot("id-inspector-shard");
});

test("the presets that give a plausible date are marked", async () => {
  await page.clock.setFixedTime("2025-07-01");
  const marked = () =>
    page.locator(".plausible").evaluateAll((all) => all.map((it) => it.firstChild.data));
  for (const [id, presets] of [
    // A tweet of May 2024.
    ["1790000000000000000", ["twitter", "instagram"]],
    [
      "112600000000000000",
      ["default", "twitter", "discord", "instagram", "sonyflake", "tsid", "mastodon"],
    ],
    [
      "24008867192701384",
      ["default", "twitter", "discord", "instagram", "sonyflake", "sonyflake2", "tsid"],
    ],
    ["42", []],
    ["18446744073709551615", []],
  ]) {
    await page.fill("#id", id);
    assert.deepEqual(await marked(), presets, id);
  }
  assert.deepEqual((await texts(".verdict")).slice(1, 3), ["too wide", "in the future"]);
  await page.click("#sample");
  await page.getByRole("button", { name: "default" }).click();
});

test("what is no ID, or no layout, is explained as text in place of a drawing", async () => {
  for (const [input, text, reason] of [
    ["#id", "1.75929E+17", /spreadsheet/],
    ["#id", "<b>bold</b>", /<b>bold/],
    ["#id", "0x1234", /has 2/],
    ["#id", "user_81fwhe4ydgfk1shh6w1g60eecf", /128 bits/],
    ["#id", "18446744073709551615", /bits/],
    ["#layout", "discrod", /discord/],
  ]) {
    await page.fill(input, text);
    assert.match(await page.textContent("#problem:visible"), reason);
    assert.ok(await page.isHidden("#result"));
  }
});

test("the page fits a phone", async () => {
  await page.setViewportSize({ width: 375, height: 1100 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.click("#sample");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  await screenshot("id-inspector-phone");
});
