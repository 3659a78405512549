package tests;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import snowmint.Blocks;
import snowmint.Lease;
import snowmint.LeaseRequest;
import snowmint.Leaser;
import snowmint.Snowflake;
import snowmint.SnowmintException;

/**
 * Makes each kind of wait on a virtual thread, in a JVM with one carrier. Only a second virtual
 * thread ends the wait, and that can run only if the first has left the carrier.
 */
final class VirtualThreads {
    private static final AtomicLong NOW = new AtomicLong(1_718_150_400_000L);

    private VirtualThreads() {}

    public static void main(String[] arguments) throws IOException {
        SlowLeaser opening = new SlowLeaser();
        Snowflake[] opened = new Snowflake[1];
        check("open", () -> opened[0] = Snowflake.open(opening), opening::grant);
        check("close", opened[0]::close, opening::finishRelease);

        SlowLeaser leasing = new SlowLeaser();
        Snowflake lazy = Snowflake.builder().lazy(true).open(leasing);
        check("a lease", lazy::next, leasing::grant);

        Snowflake full = onManualClock("worker=4,sequence=1", "fixed:1");
        full.batch(2);
        check("a full tick", full::next, NOW::incrementAndGet);
        check("fill", () -> full.fill(new long[3]), NOW::incrementAndGet);
        Snowflake sharded = onManualClock("worker=4,sequence=1,shard=2", "fixed:2");
        sharded.batchInShard(3, 2);
        check("a shard", () -> sharded.nextInShard(3), NOW::incrementAndGet);

        Blocks tickets = Blocks.builder().lazy(true).open(arguments[0], "tickets");
        check("a block", tickets::next, () -> {});
        checkCrowd(Blocks.builder().lazy(true).open(arguments[0], "crowd"));
        ServerSocket silent = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
        String store = "redis://127.0.0.1:" + silent.getLocalPort();
        check("a store", () -> Blocks.open(store, "tickets"), () -> close(silent));
    }

    /** Prints how {@code call} ended. Its thread is interrupted, which must change nothing. */
    private static void check(String name, Runnable call, Runnable endWait) {
        CompletableFuture<Boolean> ranMeanwhile = new CompletableFuture<>();
        CompletableFuture<String> outcome = new CompletableFuture<>();
        start(() -> {
            Thread waiting = Thread.currentThread();
            start(() -> {
                ranMeanwhile.complete(isInSnowmint(waiting));
                endWait.run();
            });
            waiting.interrupt();
            String code = codeOf(call);
            outcome.complete(Thread.interrupted() ? code : code + ", but lost the interrupt");
        });
        System.out.println(name + ": " + outcome.join() + (ranMeanwhile.join() ? "" : ", pinned"));
    }

    /** More threads wait at once than a counter's queue has places. */
    private static void checkCrowd(Blocks counter) {
        Set<Long> numbers = ConcurrentHashMap.newKeySet();
        CompletableFuture<?>[] calls = new CompletableFuture<?>[2000];
        Runnable take = () -> numbers.add(counter.next());
        Arrays.setAll(calls, at -> CompletableFuture.runAsync(take, VirtualThreads::start));
        CompletableFuture.allOf(calls).join();
        if (numbers.size() != calls.length) {
            throw new AssertionError("only " + numbers.size() + " numbers differ");
        }
    }

    private static boolean isInSnowmint(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().startsWith("snowmint."));
    }

    private static String codeOf(Runnable call) {
        try {
            call.run();
            return "ok";
        } catch (SnowmintException error) {
            return error.getCode();
        }
    }

    /** By reflection, since the tests are compiled for Java 11. */
    private static void start(Runnable task) {
        try {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    private static void close(ServerSocket server) {
        try {
            server.close();
        } catch (IOException error) {
            throw new AssertionError(error);
        }
    }

    private static Snowflake onManualClock(String layout, String leaser) {
        return Snowflake.builder().layout(layout).clock(NOW::get).open(leaser);
    }

    /** Answers only when it is told to. */
    private static final class SlowLeaser implements Leaser {
        private final CompletableFuture<Void> mayGrant = new CompletableFuture<>();
        private final CompletableFuture<Void> mayRelease = new CompletableFuture<>();

        void grant() {
            mayGrant.complete(null);
        }

        void finishRelease() {
            mayRelease.complete(null);
        }

        @Override
        public Lease acquire(LeaseRequest request) {
            mayGrant.join();
            return new Lease(3, request.getNowMs(), request.getUntilMs());
        }

        @Override
        public Lease renew(Lease lease, LeaseRequest request) {
            return new Lease(3, lease.getNotBeforeMs(), request.getUntilMs());
        }

        @Override
        public void release(Lease lease, long lastUsedMs) {
            mayRelease.join();
        }
    }
}
