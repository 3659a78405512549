import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { compose, decode, Layout, Snowflake, SnowmintError } from "snowmint";
import { assertIncreasing, coded, manualClock, open, T, until } from "../support/common.mjs";
import { AsyncLeaser, grant, SyncLeaser } from "../support/leasers.mjs";

const SHORT_TTL_MS = 200;

const thrower = (error) => () => {
  throw error;
};

for (const Leaser of [SyncLeaser, AsyncLeaser]) {
  describe(Leaser.name, () => {
    test("the request describes the generator, and the grant sets its worker", async (t) => {
      const leaser = new Leaser();
      const ids = await open(t, leaser, {
        clock: manualClock(),
        layout: "twitter",
        namespace: "orders",
        workers: "0-31,40",
        leaseTtlMs: 5000,
        maxClockSkewMs: 1234,
      });
      const [[{ untilMs, ...request }]] = leaser.callsOf("acquire");
      assert.deepEqual(request, {
        workers: [
          [0, 31],
          [40, 40],
        ],
        nowMs: T,
        namespace: "orders",
        layout: `${new Layout("twitter")}`,
        maxClockSkewMs: 1234,
      });
      assert.ok(T < untilMs && untilMs <= T + 5000);
      assert.equal(ids.next(), compose(T, 3, 0, "twitter"));
    });

    test("an idle generator renews its lease, token and all", async (t) => {
      const leaser = new Leaser();
      const ids = await open(t, leaser, { leaseTtlMs: SHORT_TTL_MS });
      await until(() => ids.stats().renewals >= 3);
      const [[first], [second]] = leaser.callsOf("renew");
      assert.deepEqual([first.worker, first.token], [3, "receipt"]);
      assert.ok(second.notAfterMs > first.notAfterMs);
      assert.equal(decode(await ids.nextAsync()).worker, 3);
    });

    test("a failed renewal is counted and tried again", async (t) => {
      const leaser = new Leaser();
      const { renew } = leaser.answers;
      leaser.answers.renew = thrower(new Error("the store is down"));
      const ids = await open(t, leaser, { leaseTtlMs: SHORT_TTL_MS });
      await until(() => ids.stats().renewalFailures > 0);
      leaser.answers.renew = renew;
      await until(() => ids.stats().renewals > 0);
    });

    test("a lost lease stops minting until another worker is granted", async (t) => {
      const clock = manualClock();
      const leaser = new Leaser({ renew: () => null });
      const ids = await open(t, leaser, { clock, leaseTtlMs: SHORT_TTL_MS });
      const before = ids.next();
      leaser.answers.acquire = () => undefined;
      clock.ms += SHORT_TTL_MS + 1;
      assert.equal(ids.tryNext(), null);
      assert.equal(ids.stats().healthy, false);

      leaser.answers.acquire = (request) => grant(2, request);
      await until(() => {
        clock.ms += 10;
        return ids.tryNext() !== null;
      });
      const after = ids.next();
      assert.equal(decode(after).worker, 2);
      assertIncreasing([before, after]);
    });

    test("nextAsync waits for the renewal after a pause", async (t) => {
      const clock = manualClock();
      const ids = await open(t, new Leaser(), { clock });
      clock.ms += 3_600_000;
      assert.equal(await ids.nextAsync(), compose(clock.ms, 3, 0));
    });

    for (const method of ["tryNext", "next"]) {
      test(`${method} mints while a renewal is due and the span is still good`, async (t) => {
        const [clock, leaser] = [manualClock(), new Leaser()];
        const ids = await open(t, leaser, { clock });
        const [[{ untilMs }]] = leaser.callsOf("acquire");
        clock.ms = untilMs - 1;
        assert.equal(ids[method](), compose(clock.ms, 3, 0));
        await until(() => ids.stats().renewals > 0);
      });
    }

    test("a renewal that names another worker counts as lost", async (t) => {
      const clock = manualClock();
      const leaser = new Leaser({ renew: (_, request) => grant(9, request) });
      const ids = await open(t, leaser, { clock });
      leaser.answers.acquire = (request) => grant(2, request);
      clock.ms += 3_600_000;
      assert.equal(await ids.nextAsync(), compose(clock.ms, 2, 0));
    });

    test("in an outage calls fail with its cause, and minting resumes by itself", async (t) => {
      const [clock, leaser, cause] = [manualClock(), new Leaser(), new Error("the store is down")];
      const ids = await open(t, leaser, { clock });
      const working = { ...leaser.answers };
      Object.assign(leaser.answers, { acquire: thrower(cause), renew: thrower(cause) });
      clock.ms += 3_600_000;
      const isOutage = (error) => coded("lease_expired")(error) && error.cause === cause;
      await assert.rejects(ids.nextAsync(), isOutage);
      assert.throws(ids.next, isOutage);
      assert.throws(ids.tryNext, isOutage);
      Object.assign(leaser.answers, working);
      await until(() => ids.stats().healthy);
      assert.equal(ids.next(), compose(clock.ms, 3, 0));
    });

    test("open waits until a worker is free", async (t) => {
      let refusals = 2;
      const acquire = (request) => (refusals-- > 0 ? null : grant(5, request));
      const ids = await open(t, new Leaser({ acquire }));
      assert.equal(ids.stats().worker, 5);
    });

    test("a pool that stays full is no_free_worker", async () => {
      const opening = Snowflake.open(new Leaser({ acquire: () => null }), {
        acquireTimeoutMs: 200,
      });
      await assert.rejects(opening, coded("no_free_worker"));
    });

    test("a lazy generator leases on first use", async (t) => {
      const leaser = new Leaser();
      const ids = await open(t, leaser, { lazy: true });
      await sleep(20);
      assert.deepEqual(leaser.calls, []);
      assert.equal(ids.stats().worker, null);
      assert.equal(decode(await ids.nextAsync()).worker, 3);
    });

    test("a SnowmintError that it throws keeps its code", async () => {
      const acquire = thrower(new SnowmintError("store_denied", "the password was refused"));
      const opening = Snowflake.open(new Leaser({ acquire }), { acquireTimeoutMs: 500 });
      await assert.rejects(opening, coded("store_denied", "the password was refused"));
    });

    test("anything else that it throws is the cause of store_unavailable", async () => {
      const impostor = Object.assign(new Error("from a driver"), { code: "closed" });
      for (const cause of [new TypeError("no route"), impostor, "text", Object.create(null)]) {
        const leaser = new Leaser({ acquire: thrower(cause) });
        await assert.rejects(
          Snowflake.open(leaser, { acquireTimeoutMs: 300 }),
          (error) => coded("store_unavailable")(error) && error.cause === cause,
        );
      }
    });

    const BAD_GRANTS = {
      "for a worker outside the request": (lease) => ({ ...lease, worker: 32 }),
      "for a negative worker": (lease) => ({ ...lease, worker: -1 }),
      "that ends before it starts": (lease) => ({ ...lease, notAfterMs: lease.notBeforeMs - 1 }),
      "without an end": ({ worker, notBeforeMs }) => ({ worker, notBeforeMs }),
      "with a fractional start": (lease) => ({ ...lease, notBeforeMs: lease.notBeforeMs + 0.5 }),
      "whose token is not text": (lease) => ({ ...lease, token: {} }),
      "that is a bare worker number": () => 0,
    };
    for (const [fault, spoil] of Object.entries(BAD_GRANTS)) {
      test(`a grant ${fault} is invalid_argument`, async () => {
        const leaser = new Leaser({ acquire: (request) => spoil(grant(3, request)) });
        const opening = Snowflake.open(leaser, { workers: "0-31", acquireTimeoutMs: 1000 });
        await assert.rejects(opening, coded("invalid_argument"));
      });
    }

    test("close releases once, with the time of the last ID", async () => {
      const clock = manualClock();
      const leaser = new Leaser();
      const ids = await Snowflake.open(leaser, { clock });
      clock.ms = T + 20;
      ids.next();
      clock.ms = T + 50;
      await Promise.race([ids.close(), ids.close()]);
      const [[{ untilMs }]] = leaser.callsOf("acquire");
      assert.deepEqual(leaser.callsOf("release"), [[grant(3, { nowMs: T, untilMs }), T + 20]]);
    });

    test("close succeeds when the release fails", async () => {
      const leaser = new Leaser({ release: thrower(new Error("the store is down")) });
      await (await Snowflake.open(leaser)).close();
      assert.equal(leaser.callsOf("release").length, 1);
    });

    test("neither leaser nor clock is called after close", async (t) => {
      const clock = t.mock.fn(Date.now);
      const leaser = new Leaser();
      const ids = await Snowflake.open(leaser, { clock, leaseTtlMs: SHORT_TTL_MS });
      await until(() => ids.stats().renewals > 0);
      await ids.close();
      const callCounts = () => [leaser.calls.length, clock.mock.callCount()];
      const atClose = callCounts();
      assert.throws(() => ids.next(), coded("closed"));
      ids.stats();
      await sleep(2 * SHORT_TTL_MS);
      assert.deepEqual(callCounts(), atClose);
    });
  });
}

test("openSync takes a synchronous leaser", async () => {
  const ids = Snowflake.openSync(new SyncLeaser());
  assert.equal(decode(ids.next()).worker, 3);
  await ids.close();
});

test("openSync is unsupported with an asynchronous leaser", () => {
  assert.throws(() => Snowflake.openSync(new AsyncLeaser()), coded("unsupported", "open"));
});

test("openSync gives back what a leaser grants too late", async () => {
  const leaser = new SyncLeaser({ acquire: async (request) => grant(3, request) });
  assert.throws(() => Snowflake.openSync(leaser), coded("unsupported", "open"));
  await until(() => leaser.callsOf("release").length === 1);
});

test("a synchronous leaser is renewed by a loop that never yields", async (t) => {
  const clock = manualClock();
  const ids = await open(t, new SyncLeaser(), { clock, leaseTtlMs: SHORT_TTL_MS });
  for (; clock.ms < T + 10 * SHORT_TTL_MS; clock.ms += 10) {
    assert.equal(ids.next(), compose(clock.ms, 3, 0));
  }
});

test("next does not wait for an asynchronous leaser, but starts the attempt", async (t) => {
  const ids = await open(t, new AsyncLeaser(), { lazy: true });
  assert.throws(() => ids.next(), coded("lease_expired"));
  await until(() => ids.stats().worker === 3);
  assert.equal(decode(ids.next()).worker, 3);
});

test("nor does it wait for a plain function that returns a promise", async (t) => {
  const leaser = new SyncLeaser({ acquire: async (request) => grant(3, request) });
  const ids = await open(t, leaser, { lazy: true });
  assert.throws(ids.next, coded("lease_expired", "asynchronous"));
  assert.equal(decode(await ids.nextAsync()).worker, 3);
});

test("next waits for a synchronous leaser to have a free worker, but not for ever", async (t) => {
  let refusals = 2;
  const leaser = new SyncLeaser({ acquire: (wish) => (refusals-- > 0 ? null : grant(5, wish)) });
  assert.equal(decode((await open(t, leaser, { lazy: true })).next()).worker, 5);
  refusals = Infinity;
  const ids = await open(t, leaser, { lazy: true, acquireTimeoutMs: 100 });
  assert.throws(ids.next, coded("no_free_worker"));
});

for (const dropsTimers of [false, true]) {
  const how = dropsTimers ? "with its timer, as Workers do" : "by the leaser";
  test(`a call that is dropped ${how} is given up, and its late answer ignored`, async (t) => {
    const clock = manualClock();
    let answerLate;
    const leaser = new SyncLeaser({ acquire: async (request) => grant(3, request) });
    const ids = await open(t, leaser, { clock, acquireTimeoutMs: 0 });
    leaser.answers.acquire = async (request) => grant(2, request);
    leaser.answers.renew = (lease, request) =>
      new Promise((resolve) => {
        answerLate = () => resolve(grant(lease.worker, request));
      });
    clock.ms += 3_600_000;
    if (dropsTimers) t.mock.method(globalThis, "setTimeout", () => 0);
    assert.equal(ids.tryNext(), null);
    t.mock.restoreAll();
    await until(() => ids.nextAsync().then(Boolean, () => false));
    answerLate();
    await sleep(5);
    assert.equal(decode(ids.next()).worker, 2);
  });
}

test("a leaser that never answers cannot hang open", async () => {
  const leaser = new SyncLeaser({ acquire: () => new Promise(() => {}) });
  const opening = Snowflake.open(leaser, { acquireTimeoutMs: 100 });
  await assert.rejects(opening, coded("store_unavailable"));
});

test("a leaser that never answers cannot hang close", async () => {
  const leaser = new SyncLeaser({ release: () => new Promise(() => {}) });
  await (await Snowflake.open(leaser)).close();
  assert.equal(leaser.callsOf("release").length, 1);
});

test("a renewal that answers during close does not reopen the generator", async () => {
  let answer;
  const renew = (lease, request) =>
    new Promise((resolve) => {
      answer = () => resolve(grant(lease.worker, request));
    });
  const leaser = new SyncLeaser({ renew });
  const ids = await Snowflake.open(leaser, { clock: manualClock(), leaseTtlMs: SHORT_TTL_MS });
  await until(() => answer);
  const closing = ids.close();
  answer();
  await closing;
  assert.throws(() => ids.next(), coded("closed"));
  assert.equal(leaser.calls.at(-1).method, "release");
});
