package snowmint

import java.util.Objects

/**
 * Grants leases. **The spans of one worker must never overlap**, and each must be durable before it
 * is returned: every ID's uniqueness rests on that.
 *
 * A generator makes one call at a time, on its own daemon thread, and none after it is closed.
 * A [SnowmintException] keeps its code; any other exception becomes `store_unavailable`.
 */
public interface Leaser {
    /** A lease on one of [LeaseRequest.workers], or null while none is free. */
    @Throws(Exception::class)
    public fun acquire(request: LeaseRequest): Lease?

    /** The same worker with a span that replaces the old one, or null if the lease was lost. */
    @Throws(Exception::class)
    public fun renew(lease: Lease, request: LeaseRequest): Lease?

    /** Gives the worker back. Its next span must start after [lastUsedMs]. */
    @Throws(Exception::class)
    public fun release(lease: Lease, lastUsedMs: Long)
}

/**
 * A worker number and a span of Unix milliseconds. Both ends are inclusive.
 *
 * @property token the leaser's own text, handed back to it. [toString] leaves it out.
 */
public class Lease @JvmOverloads constructor(
    public val worker: Long,
    public val notBeforeMs: Long,
    public val notAfterMs: Long,
    public val token: String? = null,
) {
    override fun equals(other: Any?): Boolean = other is Lease &&
        worker == other.worker &&
        notBeforeMs == other.notBeforeMs &&
        notAfterMs == other.notAfterMs &&
        token == other.token

    override fun hashCode(): Int = Objects.hash(worker, notBeforeMs, notAfterMs, token)

    override fun toString(): String =
        "Lease(worker=$worker, notBeforeMs=$notBeforeMs, notAfterMs=$notAfterMs)"
}

/** What a generator asks of its leaser. It may gain fields, so do not implement it. */
public interface LeaseRequest {
    /** The allowed workers, in rising order. */
    public val workers: List<WorkerRange>

    /** The generator's clock. */
    public val nowMs: Long

    /** Where the generator would like the span to end. */
    public val untilMs: Long

    /** The pool. */
    public val namespace: String

    /** The layout's canonical spec. */
    public val layout: String

    /** How far [nowMs] may be from the leaser's own clock. 0 means any distance. */
    public val maxClockSkewMs: Long
}

/** Worker numbers. Both ends are inclusive. */
public data class WorkerRange(val first: Long, val last: Long)
