package tests;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.junit.rules.Timeout;
import snowmint.Blocks;
import snowmint.Bounds;
import snowmint.Cipher;
import snowmint.Codec;
import snowmint.Layout;
import snowmint.Lease;
import snowmint.LeaseRequest;
import snowmint.Leaser;
import snowmint.Snowflake;
import snowmint.Snowmint;
import snowmint.SnowmintException;
import snowmint.Uuid7Generator;

/**
 * Each part of the surface as Java sees it: statics, overloads and unchecked exceptions. It also
 * runs on snowmint-java, and so must use nothing of Kotlin.
 */
public class JavaTest {
    private static final Instant NOW = Instant.parse("2024-06-12T00:00:00Z");
    private static final Clock CLOCK = Clock.fixed(NOW, ZoneOffset.UTC);

    @Rule public final Timeout timeout = Timeout.seconds(240);
    @Rule public final TemporaryFolder folder = new TemporaryFolder();

    private String pool(String name) {
        return "file://" + folder.getRoot() + "/" + name;
    }

    @Test
    public void aFrameworkCanReflectOnTheClasses() {
        for (Class<?> type : List.of(Snowflake.class, Blocks.class, Cipher.class, Codec.class)) {
            assertTrue(type.getDeclaredConstructors().length > 0);
            assertTrue(type.getDeclaredMethods().length > 0 && type.getDeclaredFields().length > 0);
        }
        assertThrows(NullPointerException.class, () -> Snowmint.decode((String) null));
    }

    @Test
    public void aGeneratorMintsOnAJavaClock() {
        try (Snowflake ids = Snowflake.builder().clock(CLOCK::millis).open("fixed:7")) {
            assertEquals(Snowmint.compose(NOW, 7, 0), ids.next());
            assertArrayEquals(new long[] {Snowmint.compose(NOW, 7, 1)}, ids.batch(1));
            assertEquals(Long.valueOf(7), ids.stats().getWorker());
            assertEquals(new Layout("default"), ids.getLayout());
        }
    }

    @Test
    public void aLeaserMayThrowACheckedException() {
        SQLException thrown = new SQLException("no connection");
        List<Long> released = new ArrayList<>();
        Leaser leaser = new Leaser() {
            @Override
            public Lease acquire(LeaseRequest request) throws SQLException {
                if (request.getNamespace().equals("down")) {
                    throw thrown;
                }
                long worker = request.getWorkers().get(0).getLast();
                return new Lease(worker, request.getNowMs(), request.getUntilMs());
            }

            @Override
            public Lease renew(Lease lease, LeaseRequest request) {
                return lease;
            }

            @Override
            public void release(Lease lease, long lastUsedMs) {
                released.add(lease.getWorker());
            }
        };
        Snowflake.open(leaser).close();
        assertEquals(List.of(1023L), released);

        Snowflake.Builder down = Snowflake.builder().namespace("down");
        SnowmintException error = assertThrows(SnowmintException.class, () -> down.open(leaser));
        assertEquals("store_unavailable", error.getCode());
        assertSame(thrown, error.getCause());
    }

    @Test
    public void idsComeApartAndUuidsAreJavas() {
        Layout discord = new Layout("discord");
        long id = 175928847299117063L;
        long timestampMs = Snowmint.decode(id, discord).getTimestampMs();
        Bounds<Long> bounds = Snowmint.bounds(timestampMs, discord);
        assertTrue(bounds.getLeast() < id && id < bounds.getGreatest());

        UUID old = new Uuid7Generator(CLOCK::millis).next();
        assertEquals(NOW.toEpochMilli(), Snowmint.uuid7TimestampMs(old));
        assertTrue(old.compareTo(Snowmint.uuid7()) < 0);
    }

    @Test
    public void shardsTextFormsAndColumnsWork() {
        Layout layout = new Layout("worker=8,sequence=8,shard=6");
        try (Snowflake ids = Snowflake.builder().layout(layout).clock(CLOCK::millis).open("fixed:7")) {
            long id = ids.nextInShard(5);
            assertEquals(Snowmint.composeInShard(NOW, 7, 0, 5, layout), id);
            assertEquals(Long.valueOf(5), ids.decode(id).getShard());
            assertArrayEquals(new long[] {NOW.toEpochMilli()}, Snowmint.timestampsMs(new long[] {id}));
            assertEquals(id, Snowmint.fromBase32(Snowmint.toBase32(id)));
            assertEquals(id, new Codec("ord").decode(new Codec("ord").encode(id)));
        }
        assertEquals(7, Snowmint.parseTypeid(Snowmint.typeid("user")).version());
    }

    @Test
    public void aBurstRunsAheadOfAClockThatStandsStill() {
        Snowflake.Builder builder = Snowflake.builder().maxAheadMs(1000).clock(CLOCK::millis);
        try (Snowflake ids = builder.maxClockSkewMs(0).open(pool("a"))) {
            long last = ids.batch(100_000)[99_999];
            long aheadMs = ids.decode(last).getTimestampMs() - NOW.toEpochMilli();
            assertTrue(aheadMs >= 100_000 / 4096);
            assertEquals(aheadMs, ids.stats().getAheadMs());
            assertTrue(ids.tryNext() > last);
        }
    }

    @Test
    public void aCounterSpansSeveralStores() {
        try (Blocks photos = Blocks.open(List.of(pool("a"), pool("b")), "photos")) {
            long first = photos.next();
            assertEquals(first + 2, photos.next());
        }
    }

    @Test
    public void blocksAndPublicIdsWork() {
        Cipher cipher = new Cipher(new byte[32]);
        try (Blocks tickets = Blocks.open(pool("a"), "tickets")) {
            assertEquals(1, cipher.decrypt(Long.toString(cipher.encrypt(tickets.next()))));
            assertEquals(1L << 61, Snowmint.scatter(tickets.next()));
        }
    }
}
