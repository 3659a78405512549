// A virtual thread that waits in native code keeps its carrier, so here it waits in Java.
// As on any other thread, an interrupt ends no wait, and stays set.

package snowmint.internal

import java.util.concurrent.CompletableFuture
import java.util.concurrent.locks.LockSupport

private const val FIRST_PARK_NANOS = 100_000L
private const val MOST_DOUBLINGS = 7

/** Null before Java 19. */
private val IS_VIRTUAL = Thread::class.java.methods.firstOrNull { it.name == "isVirtual" }

internal fun isOnVirtualThread(): Boolean = IS_VIRTUAL?.invoke(Thread.currentThread()) == true

/** Parks for up to [nanos]. A store's answer cannot wake it, so a call's first parks are short. */
internal fun park(nanos: Long, earlierParks: Int) {
    val wasInterrupted = Thread.interrupted()
    // An interrupt also leaves a permit, which ends the next park at once.
    if (wasInterrupted) LockSupport.parkNanos(1)
    LockSupport.parkNanos(minOf(nanos, FIRST_PARK_NANOS shl minOf(earlierParks, MOST_DOUBLINGS)))
    if (wasInterrupted) Thread.currentThread().interrupt()
}

/** As [boundary], for an open or a close. A virtual thread has a platform thread wait for it. */
internal fun <T> blocking(call: () -> T): T {
    if (!isOnVirtualThread()) return boundary(call)
    val outcome = CompletableFuture<Result<T>>()
    val thread = Thread({ outcome.complete(runCatching { boundary(call) }) }, "snowmint")
    thread.isDaemon = true
    thread.start()
    // The other thread's stack would not show who called.
    return outcome.join().getOrElse { throw it.fillInStackTrace() }
}
