package snowmint.internal

import com.sun.jna.Memory
import java.lang.ref.Reference
import java.util.concurrent.atomic.AtomicReference

/** How many IDs cross at a time, in native memory: JNA would copy an array both ways. */
private const val PART = 4096

/** Mints through `direct.rs`, and through UniFFI only to begin a tick. Not for an injected clock. */
internal class Direct(private val native: Snowflake) {
    private val address = native.address()
    private val spare = AtomicReference<Memory?>()

    fun next(): Long {
        val id = NativeLibrary.snowmint_next_in_tick(address)
        // The address is freed when its owner is collected.
        Reference.reachabilityFence(native)
        return if (id >= 0) id else native.next()
    }

    fun nextInShard(shard: Long): Long {
        val id = NativeLibrary.snowmint_next_in_tick_and_shard(address, shard)
        Reference.reachabilityFence(native)
        return if (id >= 0) id else native.nextInShard(shard)
    }

    fun fill(ids: LongArray) {
        val part = spare.getAndSet(null) ?: Memory(PART.toLong() * Long.SIZE_BYTES)
        var filled = 0
        while (filled < ids.size) {
            val wanted = minOf(PART, ids.size - filled)
            val count = NativeLibrary.snowmint_fill_in_tick(address, part, wanted)
            part.read(0, ids, filled, count)
            filled += count
            if (count == 0) ids[filled++] = native.next()
        }
        Reference.reachabilityFence(native)
        spare.set(part)
    }
}

/** Goes through UniFFI only for an error, or for no IDs, whose array has no address. */
internal fun timestampsDirectly(ids: LongArray, layout: String): LongArray {
    val column = ids.copyOf()
    val isDone = column.isNotEmpty() &&
        NativeLibrary.snowmint_replace_by_timestamps(layout, column, column.size) != 0
    return if (isDone) column else timestampsMs(ids.asList(), layout).toLongArray()
}
