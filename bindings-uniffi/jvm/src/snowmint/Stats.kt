package snowmint

/** A snapshot of a generator's health and counters. It may gain fields, so do not implement it. */
public interface Stats {
    /** The leaser, resolved and without secrets. */
    public val leaser: String

    /** The leased worker, if there is one. */
    public val worker: Long?

    /** Whether minting would succeed. An unused lazy generator counts as healthy. */
    public val healthy: Boolean

    /** IDs minted. */
    public val ids: Long

    /** Times that a call found its tick full. */
    public val sequenceWaits: Long

    /** Steps back of the clock that were absorbed. */
    public val clockSteps: Long

    /** Calls that failed with `clock_moved_backwards`. */
    public val clockErrors: Long

    /** Renewals that succeeded. */
    public val renewals: Long

    /** Renewals that failed, or found the lease lost. */
    public val renewalFailures: Long

    /** The time left in the span. */
    public val leaseRemainingMs: Long

    /** The time left until `time_exhausted`. */
    public val layoutRemainingMs: Long

    /** How far the last ID's time is ahead of the clock. See [Snowflake.Builder.maxAheadMs]. */
    public val aheadMs: Long
}
