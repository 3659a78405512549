import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongSupplier;
import snowmint.Snowflake;
import snowmint.Snowmint;

/** Prints the lines that {@code cargo xtask bench} reads. The contenders take turns. */
final class Bench {
    private static final int ROUNDS = 501;
    private static final int CALLS = 4000;
    private static final int BATCH = 1000;

    /** Keeps each result in use. */
    static volatile long sink;

    private Bench() {}

    public static void main(String[] arguments) {
        // A wide sequence, so that the cost of a call shows, and not the layout's limit.
        try (Snowflake ids = Snowflake.builder().layout("worker=2,sequence=20").open("fixed:1")) {
            Map<String, LongSupplier> calls = new LinkedHashMap<>();
            calls.put("JVM Snowflake\tours\tsnowmint", ids::next);
            calls.put("JVM UUID\tours\tsnowmint uuid7", () -> Snowmint.uuid7().hashCode());
            calls.put("JVM UUID\treference\tUUID.randomUUID", () -> UUID.randomUUID().hashCode());
            long[] buffer = new long[BATCH];
            int[] taken = {0};
            calls.put("JVM Snowflake, in batches\tours\tsnowmint", () -> {
                if (taken[0] % BATCH == 0) {
                    ids.fill(buffer);
                }
                return buffer[taken[0]++ % BATCH];
            });

            Map<String, Double> best = new LinkedHashMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                calls.forEach((name, call) -> best.merge(name, nanosPerCall(call), Math::min));
            }
            best.forEach((name, ns) -> System.out.println("time\t" + name + "\t" + ns));
        }
    }

    private static double nanosPerCall(LongSupplier call) {
        long sum = 0;
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            sum += call.getAsLong();
        }
        sink = sum;
        return (System.nanoTime() - start) / (double) CALLS;
    }
}
