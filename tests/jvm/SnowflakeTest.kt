package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertNull
import org.junit.Assert.assertSame
import org.junit.Assert.assertTrue
import org.junit.Test
import snowmint.Layout
import snowmint.Snowflake
import snowmint.compose
import snowmint.decode
import java.util.concurrent.CompletableFuture
import java.util.concurrent.Executors
import java.util.concurrent.atomic.AtomicLong

class SnowflakeTest : Suite() {
    private val now = AtomicLong(T)

    private fun onManualClock() = Snowflake.builder().clock(now::get)

    @Test
    fun `threads that share a generator get increasing IDs and no repeat`() {
        val threads = Executors.newFixedThreadPool(4)
        val lists = Snowflake.open(pool).use { ids ->
            val mint = { List(20_000) { ids.next() } }
            List(4) { CompletableFuture.supplyAsync(mint, threads) }.map { it.get() }
        }
        threads.shutdown()
        lists.forEach(::assertIncreasing)
        assertEquals(80_000, lists.flatten().toSet().size)
    }

    @Test
    fun `each ID carries a time within its call`() {
        Snowflake.builder().layout("worker=2,sequence=20").open("fixed:1").use { ids ->
            repeat(100_000) {
                val before = System.currentTimeMillis()
                val id = if (it % 2 == 0) ids.next() else checkNotNull(ids.tryNext())
                assertTrue(ids.decode(id).timestampMs in before..System.currentTimeMillis())
            }
        }
    }

    @Test
    fun `a wait for a clock that stands still ends, and counts once`() {
        onManualClock().layout("worker=4,sequence=1").open("fixed:7").use { ids ->
            fails("sequence_exhausted") { ids.batch(3) }
            assertEquals(1, ids.stats().sequenceWaits)
        }
    }

    @Test
    fun `a batch of several ticks is whole and in order`() = Snowflake.open(pool).use { ids ->
        val (batch, filled) = ids.batch(40_001) to LongArray(3).also(ids::fill)
        assertIncreasing(listOf(0L) + batch.asList() + filled.asList() + ids.next())
        assertEquals(40_005, ids.stats().ids)
        assertEquals(0, ids.batch(0).size)
    }

    @Test
    fun `a count out of range is refused before any ID is minted`() {
        Snowflake.open(pool).use { ids ->
            fails("invalid_argument", "negative") { ids.batch(-1) }
            fails("invalid_argument", "10,000,000") { ids.batch(Int.MAX_VALUE) }
            assertEquals(0, ids.stats().ids)
        }
    }

    @Test
    fun `tryNext gives null on a full tick`() = onManualClock().open("fixed:7").use { ids ->
        ids.batch(4095)
        assertEquals(compose(T, 7, 4095), ids.tryNext())
        assertNull(ids.tryNext())
        assertEquals(1, ids.stats().sequenceWaits)
    }

    @Test
    fun `a generator runs ahead as far as it may, and its release covers that`() {
        val leaser = RecordingLeaser()
        onManualClock().layout("worker=4,sequence=1").maxAheadMs(3).open(leaser).use { ids ->
            val minted = generateSequence { ids.tryNext() }.take(100).toList()
            assertIncreasing(minted)
            assertEquals(T + 3, ids.decode(minted.last()).timestampMs)
            assertEquals(3, ids.stats().aheadMs)
        }
        assertEquals(T + 3, leaser.released.single().second)
        fails("invalid_argument", "fixed") { Snowflake.builder().maxAheadMs(1).open("fixed:7") }
    }

    @Test
    fun `each stat has its own value`() {
        val layout = Layout("worker=4,sequence=1")
        onManualClock().layout(layout).maxClockStepMs(20).open(RecordingLeaser()).use { ids ->
            now.set(T + 50)
            ids.next()
            now.set(T + 30)
            ids.next()
            now.set(T + 29)
            repeat(3) { fails("clock_moved_backwards") { ids.next() } }
            with(ids.stats()) {
                assertEquals(listOf("custom", 3L, false), listOf(leaser, worker, healthy))
                assertEquals(listOf(2L, 1L, 3L), listOf(this.ids, clockSteps, clockErrors))
                assertEquals(listOf(0L, 0L), listOf(sequenceWaits, renewalFailures))
                assertTrue("$this", leaseRemainingMs in 9_000..20_000)
                assertEquals(layout.endMs - now.get(), layoutRemainingMs)
            }
            assertEquals(layout, ids.layout)
        }
    }

    @Test
    fun `a full pool is refused, and a close frees its worker`() {
        val builder = Snowflake.builder().workers("5").permanent(true)
        val last = builder.open(pool).use { first ->
            fails("no_free_worker") { builder.open(pool) }
            first.next()
        }
        builder.open(pool).use { assertTrue(it.next() > last) }
    }

    @Test
    fun `a lazy generator leases at first use`() {
        Snowflake.builder().lazy(true).datacenter(2).open(pool).use { ids ->
            assertNull(ids.stats().worker)
            assertEquals(0, folder.root.list()?.size)
            assertEquals(2L, decode(ids.next()).datacenter)
        }
    }

    @Test
    fun `a closed generator says so, and closes again in silence`() {
        val ids = Snowflake.open(pool).apply { close() }
        fails("closed") { ids.next() }
        fails("closed") { ids.tryNext() }
        fails("closed") { ids.batch(1) }
        assertFalse(ids.stats().healthy)
        ids.close()
    }

    @Test
    fun `a negative option is refused under its own name`() {
        val options = mapOf<String, Snowflake.Builder.(Long) -> Snowflake.Builder>(
            "datacenter" to { datacenter(it) },
            "leaseTtlMs" to { leaseTtlMs(it) },
            "acquireTimeoutMs" to { acquireTimeoutMs(it) },
            "maxClockStepMs" to { maxClockStepMs(it) },
            "maxAheadMs" to { maxAheadMs(it) },
            "maxClockSkewMs" to { maxClockSkewMs(it) },
        )
        for ((name, set) in options) {
            fails("invalid_argument", name, "negative") { Snowflake.builder().set(-1).open(pool) }
        }
        fails("invalid_id", "negative") { Snowflake.builder().afterId(-1).open(pool) }
    }

    @Test
    fun `half a surrogate pair is refused, and not made into another namespace`() {
        fails("invalid_argument", "surrogate") {
            Snowflake.builder().namespace("a\ud83d").open(pool)
        }
    }

    @Test
    fun `what a clock throws is the cause`() {
        val thrown = IllegalStateException("stopped")
        val error = fails("invalid_argument", "clock") {
            Snowflake.builder().clock { throw thrown }.open("fixed:7")
        }
        assertSame(thrown, error.cause)
    }

    @Test
    fun `a clock in seconds is refused`() {
        now.set(T / 1000)
        fails("invalid_argument", "seconds") { onManualClock().open("fixed:7") }
    }
}
