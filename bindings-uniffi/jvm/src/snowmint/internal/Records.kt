// The public records are interfaces, so that each can gain a field and none shows a constructor.

package snowmint.internal

internal fun Stats.toPublic(): snowmint.Stats = StatsRecord(
    leaser,
    worker,
    healthy,
    ids,
    sequenceWaits,
    clockSteps,
    clockErrors,
    renewals,
    renewalFailures,
    leaseRemainingMs,
    layoutRemainingMs,
    aheadMs,
)

private data class StatsRecord(
    override val leaser: String,
    override val worker: Long?,
    override val healthy: Boolean,
    override val ids: Long,
    override val sequenceWaits: Long,
    override val clockSteps: Long,
    override val clockErrors: Long,
    override val renewals: Long,
    override val renewalFailures: Long,
    override val leaseRemainingMs: Long,
    override val layoutRemainingMs: Long,
    override val aheadMs: Long,
) : snowmint.Stats

internal fun LeaseRequest.toPublic(): snowmint.LeaseRequest = LeaseRequestRecord(
    workers.map { snowmint.WorkerRange(it.first, it.last) },
    nowMs,
    untilMs,
    namespace,
    layout,
    maxClockSkewMs,
)

private data class LeaseRequestRecord(
    override val workers: List<snowmint.WorkerRange>,
    override val nowMs: Long,
    override val untilMs: Long,
    override val namespace: String,
    override val layout: String,
    override val maxClockSkewMs: Long,
) : snowmint.LeaseRequest
