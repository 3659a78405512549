package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertSame
import org.junit.Assert.assertTrue
import org.junit.Test
import snowmint.Layout
import snowmint.Lease
import snowmint.LeaseRequest
import snowmint.Snowflake
import snowmint.SnowmintException
import snowmint.WorkerRange
import snowmint.decode
import java.io.IOException
import java.lang.ref.WeakReference
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.atomic.AtomicLong
import java.util.logging.Logger

class LeaserTest : Suite() {
    private fun answering(answer: (LeaseRequest) -> Lease?) = object : RecordingLeaser() {
        override fun acquire(request: LeaseRequest) = answer(request)
    }

    private fun open(answer: (LeaseRequest) -> Lease?) =
        Snowflake.builder().workers("0-7").open(answering(answer))

    @Test
    fun `a leaser is asked with the options, renewed with its token, and told the last tick`() {
        val (leaser, now) = RecordingLeaser() to AtomicLong(T)
        val builder = Snowflake.builder().layout("twitter").namespace("orders").workers("0-3,40")
        builder.leaseTtlMs(900).maxClockSkewMs(77).clock(now::get).open(leaser).use { ids ->
            now.set(T + 5000)
            assertEquals(3L, decode(ids.next(), ids.layout).worker)
            assertTrue(ids.stats().renewals > 0)
        }
        with(leaser.requests.single()) {
            assertEquals(listOf(WorkerRange(0, 3), WorkerRange(40, 40)), workers)
            assertEquals(listOf(T, T + 900, 77), listOf(nowMs, untilMs, maxClockSkewMs))
            assertEquals(listOf("orders", "${Layout("twitter")}"), listOf(namespace, layout))
        }
        assertEquals(Lease(3, T, T + 900, RecordingLeaser.TOKEN), leaser.renewed.first())
        val (lease, lastUsedMs) = leaser.released.single()
        assertEquals(RecordingLeaser.TOKEN to T + 5000, lease.token to lastUsedMs)
        assertFalse("s3cret" in "$lease")
    }

    @Test
    fun `a lost lease is logged, and replaced by another worker`() {
        val (logger, lines) = Logger.getLogger("snowmint") to CopyOnWriteArrayList<String>()
        logger.setFilter { lines.add("${it.level} ${it.message}") }
        val (worker, now) = AtomicLong(1) to AtomicLong(T)
        val leaser = object : RecordingLeaser() {
            override fun acquire(request: LeaseRequest) =
                Lease(worker.get(), request.nowMs, request.untilMs)

            override fun renew(lease: Lease, request: LeaseRequest) = null
        }
        Snowflake.builder().clock(now::get).open(leaser).use { ids ->
            assertEquals(1L, decode(ids.next()).worker)
            worker.set(2)
            now.set(T + 60_000)
            eventually { runCatching { ids.next() }.isSuccess }
            assertEquals(2L, decode(ids.next()).worker)
            assertTrue(ids.stats().renewalFailures > 0)
        }
        logger.filter = null
        assertTrue("$lines", "WARNING lost worker 1 of custom" in lines)
    }

    @Test
    fun `null means that no worker is free`() {
        val impatient = Snowflake.builder().acquireTimeoutMs(1000)
        fails("no_free_worker") { impatient.open(answering { null }) }
    }

    @Test
    fun `any throwable becomes store_unavailable, with its text kept out of the message`() {
        for (thrown in listOf(IOException("password=hunter2"), StackOverflowError("hunter2"))) {
            val error = fails("store_unavailable") { open { throw thrown } }
            assertSame(thrown, error.cause)
            assertFalse("hunter2" in "$error")
        }
    }

    @Test
    fun `our exception keeps its code, unless that is unknown`() {
        val thrown = SnowmintException("store_denied", "the key has expired")
        assertSame(thrown, fails("store_denied", "key has expired") { open { throw thrown } }.cause)
        fails("invalid_argument", "no error code") { open { throw SnowmintException("oops", "") } }
    }

    @Test
    fun `a lease that cannot be used is refused`() {
        fails("invalid_argument", "8") { open { Lease(8, it.nowMs, it.untilMs) } }
        fails("invalid_argument", "worker", "negative") { open { Lease(-1, it.nowMs, it.untilMs) } }
        fails("invalid_argument", "notAfterMs", "negative") { open { Lease(1, it.nowMs, -1) } }
    }

    @Test
    fun `a generator that is collected releases its lease`() {
        val leaser = RecordingLeaser()
        Snowflake.open(leaser).next()
        eventually {
            System.gc()
            leaser.released.isNotEmpty()
        }
    }

    @Test
    fun `a closed generator is collected although its leaser refers to it`() {
        class Owner : RecordingLeaser() {
            val ids = Snowflake.open(this)
        }

        // In a frame of its own, whose variables end with it.
        fun closed() = WeakReference(Owner().apply { ids.close() })
        val owner = closed()
        eventually {
            System.gc()
            owner.get() == null
        }
    }
}
