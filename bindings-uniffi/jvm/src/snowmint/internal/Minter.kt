package snowmint.internal

import java.lang.ref.Reference
import java.util.concurrent.Semaphore

/**
 * Polls a generator through `direct/mint.rs`, and takes the pauses that it asks for.
 *
 * @param owner the UniFFI object. [address] is freed when that is collected.
 */
internal class Minter(private val kind: Int, private val owner: Any, private val address: Long) {
    /** Each poll of a counter walks its queue, so thousands of virtual threads must stay out. */
    private val places = if (kind == BLOCKS) Semaphore(PLACES_IN_QUEUE) else null

    /** Only for a [SNOWFLAKE]. It is negative where [next] has more to do. */
    fun nextInTick(): Long {
        val id = Jni.nextInTick(address)
        Reference.reachabilityFence(owner)
        return id
    }

    fun next(shard: Long = 0): Long = pollUntilDone(shard, null, 0)

    fun tryNext(shard: Long = 0): Long? = nextWithoutWaiting(shard).takeIf { it >= 0 }

    /** It is negative where [next] would wait. */
    fun nextWithoutWaiting(shard: Long = 0): Long {
        val result = poll(shard, null, 0, NO_CALL)
        if (result < 0) giveUp(result)
        return result
    }

    fun fill(ids: LongArray, shard: Long = 0) {
        var filled = 0
        while (filled < ids.size) filled = pollUntilDone(shard, ids, filled).toInt()
    }

    private fun poll(shard: Long, out: LongArray?, filled: Int, call: Long): Long {
        val result = Jni.poll(kind, address, shard, out, filled, call)
        Reference.reachabilityFence(owner)
        return result
    }

    private fun pollUntilDone(shard: Long, out: LongArray?, filled: Int): Long {
        val first = poll(shard, out, filled, NO_CALL)
        if (first >= 0) return first
        if (places == null || !isOnVirtualThread()) return finish(shard, out, filled, first)

        val hasPlace = places.tryAcquire()
        if (!hasPlace) {
            giveUp(first)
            places.acquireUninterruptibly()
        }
        try {
            val latest = if (hasPlace) first else poll(shard, out, filled, NO_CALL)
            return finish(shard, out, filled, latest)
        } finally {
            places.release()
        }
    }

    private fun finish(shard: Long, out: LongArray?, filled: Int, latest: Long): Long {
        var result = latest
        var pauses = 0
        while (result < 0) {
            pause(result, pauses++)
            result = poll(shard, out, filled, result)
        }
        return result
    }

    private fun giveUp(call: Long) {
        pauseOrThrow(call)
        Jni.abandon(call)
    }

    private fun pause(call: Long, earlierPauses: Int) {
        val nanos = pauseOrThrow(call)
        try {
            if (isOnVirtualThread()) park(nanos, earlierPauses) else Jni.block(kind, address, call)
        } catch (error: Throwable) {
            // A call that is never handed back would keep its place in a counter's queue.
            Jni.abandon(call)
            throw error
        }
    }

    private fun pauseOrThrow(call: Long): Long {
        val nanos = Jni.pauseNanos(call)
        return if (nanos >= 0) nanos else failAs { raiseFailure(call) }
    }

    companion object {
        const val SNOWFLAKE = 0
        const val IN_SHARD = 1
        const val BLOCKS = 2

        private const val NO_CALL = 0L
        private const val PLACES_IN_QUEUE = 64
    }
}
