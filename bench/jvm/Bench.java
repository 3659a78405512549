import com.fasterxml.uuid.Generators;
import com.fasterxml.uuid.NoArgGenerator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import kotlin.uuid.Uuid;
import org.hibernate.id.uuid.UuidVersion7Strategy;
import snowmint.Decoded;
import snowmint.Snowflake;
import snowmint.Snowmint;

/**
 * Prints the lines that {@code cargo xtask bench} reads. The rivals take turns. Its argument is an
 * empty folder.
 */
final class Bench {
    private static final int ROUNDS = 301;
    private static final int CALLS = 4000;
    private static final int FILLS = 25;
    private static final int BURST = 1_000_000;
    private static final int BURST_ROUNDS = 15;

    /** A wide sequence, so that the cost of a call shows, and not the layout's limit. */
    private static final String WIDE = "worker=2,sequence=20";

    /** Keeps each result in use. */
    static volatile long sink;

    /** Keeps the compiler from leaving an object unmade. */
    static Object kept;

    private static int turn;
    private static Snowflake fresh;

    /** A burst makes {@code ids} IDs, and gives a number that depends on them. */
    private static final class Rival {
        final String label;
        final int ids;
        final LongSupplier burst;
        final StringJoiner samples = new StringJoiner(" ");

        /** Runs before each burst, and is not timed. */
        Runnable prepare = () -> {};

        Rival(String work, String role, String name, int ids, LongSupplier burst) {
            this.label = String.join("\t", work, "ns", role, name);
            this.ids = ids;
            this.burst = burst;
        }
    }

    private Bench() {}

    public static void main(String[] arguments) {
        try (Snowflake ids = Snowflake.builder().layout(WIDE).open("fixed:1")) {
            snowflakes(ids);
            burst(ids, "file://" + arguments[0]);
        }
        uuids();
    }

    private static void snowflakes(Snowflake ids) {
        String work = "JVM Snowflake";
        long[] buffer = ids.batch(CALLS);
        String[] texts = new String[CALLS];
        for (int i = 0; i < CALLS; i++) {
            texts[i] = Long.toString(buffer[i]);
        }
        LongSupplier fill = () -> {
            ids.fill(buffer);
            return buffer[CALLS - 1];
        };
        AtomicLong last = new AtomicLong();
        race(ROUNDS, List.of(
            calls(work, "ours", "next", ids::next),
            calls(work, "ours", "tryNext", () -> {
                Long id = ids.tryNext();
                return id == null ? 0 : id;
            }),
            calls(work, "ours", "decode", () -> sum(ids.decode(buffer[nextTurn()]))),
            calls(work, "ours", "decode from text", () -> sum(ids.decode(texts[nextTurn()]))),
            new Rival(work, "ours", "fill", FILLS * CALLS, times(FILLS, fill)),
            calls(work, "peer", "a minimal Java generator", () -> minimalNext(last)),
            calls(work, "other", "currentTimeMillis alone", System::currentTimeMillis)));
        String seldom = work + ", every few ms";
        race(ROUNDS, List.of(
            afterSleep(seldom, "ours", "next", ids::next),
            afterSleep(seldom, "peer", "a minimal Java generator", () -> minimalNext(last))));
    }

    /** Each round has a new generator in a new pool, so that it starts with no lead. */
    private static void burst(Snowflake wide, String pool) {
        String work = "JVM burst of a million";
        Rival ahead =
            new Rival(work, "ours", "running ahead", BURST, times(BURST, () -> fresh.next()));
        ahead.prepare = () -> {
            if (fresh != null) {
                fresh.close();
            }
            fresh = Snowflake.builder().namespace("round" + turn++).maxAheadMs(1000).open(pool);
        };
        race(BURST_ROUNDS, List.of(
            ahead, new Rival(work, "ours", "wide layout", BURST, times(BURST, wide::next))));
        fresh.close();
    }

    private static void uuids() {
        String work = "JVM UUID";
        NoArgGenerator jug = Generators.timeBasedGenerator();
        race(ROUNDS, List.of(
            calls(work, "ours", "uuid7", () -> keep(Snowmint.uuid7())),
            calls(work, "ours", "uuid4", () -> keep(Snowmint.uuid4())),
            calls(work, "peer", "Hibernate's UUIDv7",
                () -> keep(UuidVersion7Strategy.INSTANCE.generateUuid(null))),
            calls(work, "peer", "Kotlin's generateV7", () -> keep(Uuid.Companion.generateV7())),
            calls(work, "peer", "JUG's UUIDv1", () -> keep(jug.generate())),
            calls(work, "peer", "UUID.randomUUID", () -> keep(UUID.randomUUID()))));
    }

    /** The least that a library can do if it reads the clock and keeps threads in order. */
    private static long minimalNext(AtomicLong last) {
        while (true) {
            long seen = last.get();
            long id = Math.max(seen + 1, System.currentTimeMillis() << 22);
            if (last.compareAndSet(seen, id)) {
                return id;
            }
        }
    }

    private static int nextTurn() {
        turn = turn == CALLS - 1 ? 0 : turn + 1;
        return turn;
    }

    private static long sum(Decoded fields) {
        return fields.getTimestampMs() + fields.getWorker() + fields.getSequence();
    }

    private static long keep(Object uuid) {
        kept = uuid;
        return 1;
    }

    private static Rival calls(String work, String role, String name, LongSupplier call) {
        return new Rival(work, role, name, CALLS, times(CALLS, call));
    }

    /** A single call, as most services mint. */
    private static Rival afterSleep(String work, String role, String name, LongSupplier call) {
        Rival rival = new Rival(work, role, name, 1, call);
        rival.prepare = () -> LockSupport.parkNanos(1_500_000);
        return rival;
    }

    private static LongSupplier times(int count, LongSupplier call) {
        return () -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += call.getAsLong();
            }
            return sum;
        };
    }

    /** As many rounds again come first, to warm up. */
    private static void race(int rounds, List<Rival> rivals) {
        for (int round = -rounds; round < rounds; round++) {
            for (Rival rival : rivals) {
                rival.prepare.run();
                long start = System.nanoTime();
                sink = rival.burst.getAsLong();
                double nanos = (System.nanoTime() - start) / (double) rival.ids;
                if (round >= 0) {
                    rival.samples.add(String.format(Locale.ROOT, "%.3f", nanos));
                }
            }
        }
        rivals.forEach(rival -> System.out.println(rival.label + "\t" + rival.samples));
    }
}
