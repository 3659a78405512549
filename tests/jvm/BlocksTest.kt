package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertNull
import org.junit.Test
import snowmint.Blocks

class BlocksTest : Suite() {
    @Test
    fun `numbers are dense across blocks and calls`() {
        Blocks.builder().blockSize(100).open(pool, "tickets").use { tickets ->
            val numbers = listOf(tickets.next()) + tickets.batch(20_000).asList() + tickets.next()
            assertEquals((1..20_002L).toList(), numbers)
        }
    }

    @Test
    fun `two ticket servers take turns, and another namespace starts anew`() {
        val even = Blocks.builder().blockSize(1).start(2).step(2)
        val (a, b) = List(2) { even.open(pool, "tickets") }
        assertEquals(listOf(2L, 4L, 6L), listOf(a.next(), b.next(), a.next()))
        assertEquals(2, even.namespace("other").open(pool, "tickets").use { it.next() })
        fails("invalid_argument", "step") { Blocks.open(pool, "tickets") }
        listOf(a, b).forEach { it.close() }
        fails("closed") { a.next() }
    }

    @Test
    fun `several stores share a counter, and refuse another order`() {
        val stores = listOf("$pool/a", "$pool/b")
        val numbers = Blocks.builder().blockSize(1).open(stores, "photos").use { photos ->
            List(20) { photos.next() }
        }
        assertEquals(20, numbers.toSet().size)
        assertEquals(setOf(0L, 1L), numbers.map { it % 2 }.toSet())
        fails("invalid_argument") { Blocks.open(listOf(stores[1], stores[0]), "photos") }
        fails("invalid_argument") { Blocks.open(listOf(), "photos") }
    }

    @Test
    fun `a lazy counter touches nothing until tryNext starts a fetch`() {
        Blocks.builder().lazy(true).open(pool, "tickets").use { tickets ->
            assertEquals(0, folder.root.list()?.size)
            assertNull(tickets.tryNext())
            eventually { tickets.tryNext() == 1L }
        }
    }

    @Test
    fun `a counter ends at the greatest Long, and never wraps`() {
        Blocks.builder().start(Long.MAX_VALUE).open(pool, "tickets").use { tickets ->
            assertEquals(Long.MAX_VALUE, tickets.next())
            fails("counter_exhausted") { tickets.next() }
        }
    }

    @Test
    fun `a negative option is refused under its own name`() {
        fails("invalid_argument", "blockSize") { Blocks.builder().blockSize(-1).open(pool, "a") }
        fails("invalid_argument", "acquireTimeoutMs") {
            Blocks.builder().acquireTimeoutMs(-1).open(pool, "a")
        }
    }
}
