import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.LongSupplier;
import snowmint.Snowflake;
import snowmint.Snowmint;

/** Prints the lines that {@code cargo xtask bench} reads. The rivals take turns. */
final class Bench {
    private static final int WARM_UP_ROUNDS = 200;
    private static final int ROUNDS = 301;
    private static final int CALLS = 4000;
    private static final int FILLS = 25;

    /** Keeps each result in use. */
    static volatile long sink;

    /** A burst makes {@code ids} IDs, and gives a number that depends on them. */
    private static final class Rival {
        final String label;
        final int ids;
        final LongSupplier burst;
        final StringJoiner samples = new StringJoiner(" ");

        Rival(String work, String role, String name, int ids, LongSupplier burst) {
            this.label = String.join("\t", work, "ns", role, name);
            this.ids = ids;
            this.burst = burst;
        }
    }

    private Bench() {}

    public static void main(String[] arguments) {
        // A wide sequence, so that the cost of a call shows, and not the layout's limit.
        try (Snowflake ids = Snowflake.builder().layout("worker=2,sequence=20").open("fixed:1")) {
            long[] buffer = new long[CALLS];
            LongSupplier fill = () -> {
                ids.fill(buffer);
                return buffer[CALLS - 1];
            };
            race(List.of(
                new Rival("JVM Snowflake", "ours", "next", CALLS, times(CALLS, ids::next)),
                new Rival("JVM Snowflake", "ours", "fill", FILLS * CALLS, times(FILLS, fill)),
                new Rival("JVM UUID", "ours", "uuid7", CALLS,
                    times(CALLS, () -> Snowmint.uuid7().hashCode())),
                new Rival("JVM UUID", "peer", "UUID.randomUUID", CALLS,
                    times(CALLS, () -> UUID.randomUUID().hashCode()))));
        }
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

    private static void race(List<Rival> rivals) {
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            for (Rival rival : rivals) {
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
