// Runs the cases of tests/vectors.json. Imports nothing, so that browsers can run it too.

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const show = (value) =>
  JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}n` : item));

function expectEqual(actual, expected) {
  if (show(actual) !== show(expected)) {
    throw new Error(`expected ${show(expected)}, got ${show(actual)}`);
  }
}

async function expectError(snowmint, action, { code, mentions }) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof snowmint.SnowmintError)) throw error;
    expectEqual(error.code, code);
    const missing = mentions.filter((text) => !error.message.includes(text));
    if (missing.length > 0) throw new Error(`${show(error.message)} lacks ${show(missing)}`);
    return;
  }
  throw new Error(`expected ${code}, but the call succeeded`);
}

function open({ Snowflake }, { leaser, options }, clock) {
  const named = Object.entries(options).map(([name, value]) => [camelCase(name), value]);
  return Snowflake.open(leaser, { ...Object.fromEntries(named), clock });
}

async function mint(snowmint, row) {
  let nowMs = row.clock_ms;
  const ids = await open(snowmint, row, () => nowMs);
  try {
    for (const step of row.steps) {
      nowMs = step.clock_ms;
      const next = () => ("shard" in step ? ids.nextInShard(step.shard) : ids.next());
      const mintAll = () => Array.from({ length: step.count }, next);
      if (step.error) await expectError(snowmint, mintAll, step.error);
      else expectEqual(mintAll().at(-1), BigInt(step.last));
    }
  } finally {
    await ids.close();
  }
}

const bytesOf = (hex) =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
const cipher = ({ Cipher }, row) => new Cipher(bytesOf(row.key_hex));
const codec = ({ Codec }, row) =>
  new Codec(row.prefix, "key_hex" in row ? { key: bytesOf(row.key_hex) } : {});

function expectFields(decoded, fields) {
  for (const [name, value] of Object.entries({ shard: null, ...fields })) {
    expectEqual({ [name]: decoded[camelCase(name)] }, { [name]: value });
  }
}

const expectId = (id, text) => expectEqual(id, BigInt(text));

// `run` makes the call; `check` compares its result with the case's `expect`.
const CALLS = {
  decode: {
    run: ({ decode }, row) => decode(row.id, row.layout),
    check: expectFields,
  },
  decode_bytes: {
    run: ({ decode }, row) => decode(bytesOf(row.hex), row.layout),
    check: expectFields,
  },
  timestamps_ms: {
    run: ({ timestampsMs }, row) => [...timestampsMs(BigInt64Array.from(row.ids), row.layout)],
    check: expectEqual,
  },
  compose: {
    run: ({ compose }, row) => compose(row.time, row.worker, row.sequence, row.layout, row.shard),
    check: expectId,
  },
  bounds: {
    run: ({ bounds }, row) => bounds(row.time, row.layout),
    check: (pair, texts) => expectEqual(pair, texts.map(BigInt)),
  },
  layout: { run: ({ Layout }, row) => new Layout(row.layout).toString(), check: expectEqual },
  uuid7_at: {
    run: ({ uuid7At }, row) => uuid7At(row.time),
    check: (uuid, start) => expectEqual(uuid.slice(0, start.length), start),
  },
  uuid7_bounds: { run: ({ uuid7Bounds }, row) => uuid7Bounds(row.time), check: expectEqual },
  uuid7_timestamp_ms: {
    run: ({ uuid7TimestampMs }, row) => uuid7TimestampMs(row.uuid),
    check: expectEqual,
  },
  uuid_timestamp_ms: {
    run: ({ uuidTimestampMs }, row) => uuidTimestampMs(row.uuid),
    check: expectEqual,
  },
  parse_uuid: { run: ({ parseUuid }, row) => parseUuid(row.text), check: expectEqual },
  typeid: { run: ({ typeid }, row) => typeid(row.prefix, row.uuid), check: expectEqual },
  parse_typeid: {
    run: ({ parseTypeid }, row) => parseTypeid(row.text, row.prefix),
    check: expectEqual,
  },
  to_base32: { run: ({ toBase32 }, row) => toBase32(row.id), check: expectEqual },
  from_base32: {
    run: ({ fromBase32 }, row) => fromBase32(row.text),
    check: (id, text) => expectEqual(id, text.includes("-") ? text : BigInt(text)),
  },
  codec_encode: { run: (snowmint, row) => codec(snowmint, row).encode(row.id), check: expectEqual },
  codec_decode: { run: (snowmint, row) => codec(snowmint, row).decode(row.text), check: expectId },
  encrypt: { run: (snowmint, row) => cipher(snowmint, row).encrypt(row.id), check: expectId },
  decrypt: { run: (snowmint, row) => cipher(snowmint, row).decrypt(row.id), check: expectId },
  scatter: { run: ({ scatter }, row) => scatter(row.id), check: expectId },
  open: { run: async (snowmint, row) => (await open(snowmint, row, () => row.clock_ms)).close() },
  mint: { run: mint },
};

/** Rejects unless `snowmint` does what the case says. */
export async function runCase(snowmint, row) {
  const { run, check } = CALLS[row.call];
  if (row.error) return expectError(snowmint, () => run(snowmint, row), row.error);
  const result = await run(snowmint, row);
  if ("expect" in row) check(result, row.expect);
}
