package snowmint.internal

import java.lang.ref.Reference

/** JNA copies an array in and out whole, so a long one is filled through a short one. */
private const val PART = 4096

/** Mints through `direct.rs`, and through UniFFI only to begin a tick. Not for an injected clock. */
internal class Direct(private val native: Snowflake) {
    private val address = native.address()

    fun next(): Long {
        val id = NativeLibrary.snowmint_next_in_tick(address)
        // The address is freed when its owner is collected.
        Reference.reachabilityFence(native)
        return if (id >= 0) id else native.next()
    }

    fun fill(ids: LongArray) {
        var filled = if (ids.size in 1..PART) inTick(ids, ids.size) else 0
        if (filled == ids.size) return
        val part = LongArray(minOf(PART, ids.size))
        while (filled < ids.size) {
            val count = inTick(part, minOf(part.size, ids.size - filled))
            part.copyInto(ids, filled, 0, count)
            filled += count
            if (count == 0) ids[filled++] = native.next()
        }
    }

    private fun inTick(out: LongArray, count: Int): Int =
        NativeLibrary.snowmint_fill_in_tick(address, out, count)
            .also { Reference.reachabilityFence(native) }
}
