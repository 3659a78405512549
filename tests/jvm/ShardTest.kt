package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertNull
import org.junit.Test
import snowmint.Layout
import snowmint.Snowflake
import snowmint.composeInShard
import java.nio.ByteBuffer

class ShardTest : Suite() {
    private val layout = Layout("worker=8,sequence=8,shard=6")
    private val builder = Snowflake.builder().layout(layout)

    @Test
    fun `IDs carry their shard, and increase across shards and ticks`() {
        val minted = builder.open(pool).use { ids ->
            (63L downTo 0 step 9).flatMap { shard ->
                val some =
                    List(600) { ids.nextInShard(shard) } + ids.batchInShard(shard, 600).toList()
                assertEquals(setOf(shard), some.map { it % 64 }.toSet())
                some
            }
        }
        assertIncreasing(minted)
    }

    @Test
    fun `a missing or wrong shard is refused, even once a tick has begun`() {
        builder.open(pool).use { ids ->
            repeat(100) {
                ids.nextInShard(5)
                fails("invalid_argument", "shard") { if (it % 2 == 0) ids.next() else ids.batch(1) }
                ids.nextInShard(5)
                fails("invalid_argument", "shard") { ids.nextInShard(if (it % 2 == 0) 64 else -1) }
            }
            assertEquals(200, ids.stats().ids)
        }
    }

    @Test
    fun `tryNextInShard gives null in a full tick`() {
        builder.clock { T }.open("fixed:7").use { ids ->
            ids.fillInShard(1, LongArray(255))
            assertEquals(composeInShard("2024-06-12", 7, 255, 5, layout), ids.tryNextInShard(5))
            assertNull(ids.tryNextInShard(6))
        }
    }

    @Test
    fun `a generator decodes each form with its own layout`() {
        builder.open(pool).use { ids ->
            assertEquals(6 to 63L, ids.layout.shardBits to ids.layout.maxShard)
            val id = ids.nextInShard(5)
            val bytes = ByteBuffer.allocate(8).putLong(id).array()
            val decoded = listOf(ids.decode(id), ids.decode("$id"), ids.decode(bytes))
            assertEquals(listOf(5L, 5L, 5L), decoded.map { it.shard })
        }
    }
}
