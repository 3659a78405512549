package tests

import com.google.gson.Gson
import org.junit.Assert.assertEquals
import org.junit.Assert.assertNotEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import snowmint.Cipher
import snowmint.Layout
import snowmint.Snowflake
import snowmint.Uuid7Generator
import snowmint.bounds
import snowmint.compose
import snowmint.decode
import snowmint.scatter
import snowmint.uuid4
import snowmint.uuid7
import snowmint.uuid7At
import snowmint.uuid7Batch
import snowmint.uuid7Bounds
import snowmint.uuid7TimestampMs
import java.nio.ByteBuffer
import java.time.Instant
import java.util.UUID
import kotlin.concurrent.thread

class ValuesTest : Suite() {
    @Test
    fun `UUIDv7 increase across single calls and batches, and carry the present`() {
        val before = System.currentTimeMillis()
        val uuids = List(5000) { uuid7() } + uuid7Batch(5000) + uuid7()
        assertEquals(10_001, uuids.size)
        assertIncreasing(uuids)
        assertEquals(setOf(7 to 2), uuids.map { it.version() to it.variant() }.toSet())
        assertTrue(uuid7TimestampMs(uuids.first()) in before - 1..System.currentTimeMillis())
        fails("invalid_argument", "10,000,000") { uuid7Batch(10_000_001) }
    }

    @Test
    fun `UUIDv7 keep one order across threads, and each carries a time within its call`() {
        val made = mutableListOf<Triple<Long, UUID, Long>>()
        val mint = { Triple(System.currentTimeMillis(), uuid7(), System.currentTimeMillis()) }
        val mintInTurn = { repeat(25_000) { synchronized(made) { made += mint() } } }
        List(4) { thread(block = mintInTurn) }.forEach { it.join() }
        assertEquals(100_000, made.size)
        assertIncreasing(made.map { it.second })
        for ((before, uuid, after) in made) {
            assertTrue(uuid.mostSignificantBits ushr 16 in before..after)
        }
    }

    @Test
    fun `decoding keeps all 64 bits, and refuses what is no ID`() {
        val greatest = "18446744073709551615"
        assertEquals(greatest, decode(greatest, Layout("discord")).id)
        val uuid = uuid7At(T)
        assertEquals("$uuid", decode(" ".repeat(200) + "urn:uuid:$uuid").id)
        assertEquals(1, setOf(decode(42), decode("42")).size)
        assertNotEquals(decode(42), decode(43))
        assertNotEquals(decode(42), decode(42, Layout("twitter")))
        assertTrue("sequence=42" in "${decode(42)}")
        val euro = "\u20ac"
        for (text in listOf("", "42\u0000", euro.repeat(42), euro.repeat(43), "\ud83d\ude00")) {
            fails("invalid_id") { decode(text) }
        }
        fails("invalid_argument", "surrogate") { decode("4\ud83d") }
        fails("invalid_id", "17") { decode(ByteArray(17)) }
    }

    @Test
    fun `Gson writes the fields of a decoded ID`() {
        val fields = """"timestampMs":1704067200001,"worker":33,"sequence":5"""
        assertEquals(
            """{"id":"4329477",$fields,"datacenter":1,"machine":1}""",
            Gson().toJson(decode(4329477)),
        )
        val uuid = uuid7At(T)
        assertEquals("""[{"id":"$uuid","timestampMs":$T}]""", Gson().toJson(listOf(decode(uuid))))
    }

    @Test
    fun `UUIDv4 are random in both halves`() {
        val uuids = List(1000) { uuid4() }
        assertEquals(setOf(4 to 2), uuids.map { it.version() to it.variant() }.toSet())
        assertEquals(1000, uuids.map { it.mostSignificantBits }.toSet().size)
        assertEquals(1000, uuids.map { it.leastSignificantBits }.toSet().size)
    }

    @Test
    fun `a UUID generator keeps the time of its clock`() {
        val generator = Uuid7Generator { T }
        val uuids = List(100) { generator.next() }
        assertIncreasing(uuids)
        assertEquals(setOf(T), uuids.map { decode(it).timestampMs }.toSet())
        assertTrue(uuid7TimestampMs(Uuid7Generator().next()) > T)
    }

    @Test
    fun `an Instant is rounded down, and is never taken for seconds`() {
        val instant = Instant.ofEpochMilli(T + 7).plusNanos(999_999)
        assertEquals(compose(T + 7, 1, 2), compose(instant, 1, 2))
        assertEquals(compose(T, 1, 2), compose("2024-06-12", 1, 2))
        assertEquals(bounds(T + 7), bounds(instant))
        assertEquals(uuid7Bounds(T + 7), uuid7Bounds(instant))
        assertEquals(T / 1000, uuid7TimestampMs(uuid7At(Instant.ofEpochMilli(T / 1000))))
        fails("invalid_argument") { uuid7At(Instant.MAX) }
        fails("invalid_argument") { uuid7At(Instant.MIN) }
    }

    @Test
    fun `an ID may be its big-endian bytes`() {
        val uuid = uuid7At(T)
        val wide = ByteBuffer.allocate(16)
        wide.putLong(uuid.mostSignificantBits).putLong(uuid.leastSignificantBits)
        assertEquals(decode(uuid), decode(wide.array()))
        assertEquals(T, uuid7TimestampMs(wide.array()))

        val id = 0x80_0000L
        val bytes = ByteBuffer.allocate(8).putLong(id).array()
        val cipher = Cipher(ByteArray(32))
        assertEquals(1_704_067_200_002, decode(bytes).timestampMs)
        assertEquals(cipher.encrypt(id), cipher.encrypt(bytes))
        assertEquals(cipher.decrypt(id), cipher.decrypt(bytes))
        assertEquals(scatter(id), scatter(bytes))
        fails("invalid_id", "16 bytes") { uuid7TimestampMs(bytes) }
        val aboveAll = Snowflake.builder().afterId(ByteArray(8) { 0x7f })
        fails("invalid_argument", "after_id") { aboveAll.open("fixed:7") }
    }

    @Test
    fun `a negative number is never an ID or a field`() {
        fails("invalid_id", "negative") { decode(-1, Layout("discord")) }
        fails("invalid_id", "negative") { scatter(-1) }
        fails("invalid_id", "negative") { Cipher(ByteArray(32)).encrypt(-1) }
        fails("invalid_id", "sign bit") { bounds("2100-01-01", Layout("discord")) }
        fails("invalid_argument", "worker") { compose(T, -1, 0) }
    }

    @Test
    fun `a layout shows its fields, and equals another spelling`() {
        with(Layout("epoch=2025-01-01,tick=10,time=40,worker=8,sequence=14,datacenter=3")) {
            val widths = listOf(timeBits, workerBits, sequenceBits, datacenterBits)
            assertEquals(listOf(40, 8, 14, 3), widths)
            assertEquals(listOf(1_735_689_600_000, 10), listOf(epochMs, tickMs))
            assertEquals(listOf(255L, 16_383L), listOf(maxWorker, maxSequence))
            assertEquals("worker-sequence" to epochMs + (10L shl 40) - 1, order to endMs)
        }
        assertEquals(1, setOf(Layout("twitter"), Layout("epoch=1288834974657")).size)
        assertNotEquals(Layout("twitter"), Layout("default"))
    }

    @Test
    fun `a tweak gives another map, which decrypts too`() {
        val key = ByteArray(32) { it.toByte() }
        val (plain, tweaked) = Cipher(key) to Cipher(key, "orders".toByteArray())
        assertNotEquals(plain.encrypt(42), tweaked.encrypt(42))
        assertEquals(42, tweaked.decrypt(tweaked.encrypt(42)))
        assertEquals(1L shl 62, scatter(1))
    }
}
