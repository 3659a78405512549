package tests

import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Test
import snowmint.Codec
import snowmint.Layout
import snowmint.compose
import snowmint.fromBase32
import snowmint.parseTypeid
import snowmint.parseUuid
import snowmint.timestampsMs
import snowmint.toBase32
import snowmint.typeid
import snowmint.uuidFromBase32
import snowmint.uuidTimestampMs
import java.math.BigInteger
import java.nio.ByteBuffer

/** What the table of cases leaves out about IDs as text, as bytes and in columns. */
class FormsTest : Suite() {
    @Test
    fun `new TypeIDs increase, and hold a UUIDv7`() {
        val texts = List(1000) { typeid("user") }
        assertIncreasing(texts)
        assertEquals(setOf(7), texts.map { parseTypeid(it, "user").version() }.toSet())
    }

    @Test
    fun `each form of a UUID gives the same`() {
        val bytes = BigInteger("017f22e279b07cc398c4dc0c0c07398f", 16).toByteArray()
        val uuid = parseUuid(bytes)
        assertEquals("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "$uuid")
        assertEquals("order_01fwhe4ydgfk1shh6w1g60eecf", typeid("order", bytes))
        assertEquals(setOf("01FWHE4YDGFK1SHH6W1G60EECF"), setOf(toBase32(uuid), toBase32(bytes)))
        assertEquals(setOf(1_645_557_742_000), setOf(uuidTimestampMs(uuid), uuidTimestampMs(bytes)))
    }

    @Test
    fun `each form of a Snowflake ID gives the same, and a negative one nothing`() {
        val (codec, bytes) = Codec("ord") to ByteBuffer.allocate(8).putLong(32).array()
        assertEquals(setOf("0000000000010"), setOf(toBase32(32), toBase32(bytes)))
        assertEquals(setOf("ord_0000000000010"), setOf(codec.encode(32), codec.encode(bytes)))
        fails("invalid_id", "negative") { toBase32(-1) }
        fails("invalid_id", "negative") { codec.encode(-1) }
    }

    @Test
    fun `base32 of the other kind names the function that reads it`() {
        fails("invalid_id", "`uuidFromBase32`") { fromBase32("01FWHE4YDGFK1SHH6W1G60EECF") }
        fails("invalid_id", "`fromBase32`") { uuidFromBase32("0000000000010") }
    }

    @Test
    fun `a column gives its times and is left alone, or names its negative ID`() {
        val first = compose(T, 1, 2)
        val ids = LongArray(100_000) { first + (it.toLong() shl 22) }
        assertArrayEquals(LongArray(ids.size) { T + it }, timestampsMs(ids))
        assertEquals(first, ids[0])
        ids[54_321] = -1
        fails("invalid_id", "index 54321", "negative") { timestampsMs(ids, Layout("discord")) }
    }
}
