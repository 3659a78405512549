package snowmint

import snowmint.internal.Decoder
import snowmint.internal.boundary
import snowmint.internal.parseLayout

/**
 * How a Snowflake ID's bits are divided, from a preset's name or a spec string. [toString] gives
 * the canonical spec.
 */
public class Layout(spec: String) {
    private val native = boundary { parseLayout(spec) }

    @get:JvmSynthetic
    internal val decoder: Decoder = Decoder(native.spec)

    /** The Unix millisecond at which its time begins. */
    public val epochMs: Long get() = native.epochMs

    /** The length of one step of its time. */
    public val tickMs: Long get() = native.tickMs

    /** The width of the time. */
    public val timeBits: Int get() = native.timeBits

    /** The width of the whole worker field. */
    public val workerBits: Int get() = native.workerBits

    /** The width of the sequence. */
    public val sequenceBits: Int get() = native.sequenceBits

    /** How many of the worker's top bits name a datacenter; 0 without that split. */
    public val datacenterBits: Int get() = native.datacenterBits

    /** How many of an ID's lowest bits name its shard; 0 if there is none. */
    public val shardBits: Int get() = native.shardBits

    /** `worker-sequence` or `sequence-worker`, from high bits to low. */
    public val order: String get() = native.order

    /** The greatest worker number. */
    public val maxWorker: Long get() = native.maxWorker

    /** The greatest sequence number. */
    public val maxSequence: Long get() = native.maxSequence

    /** The greatest shard. */
    public val maxShard: Long get() = native.maxShard

    /** The last Unix millisecond in which an ID can be minted. */
    public val endMs: Long get() = native.endMs

    override fun equals(other: Any?): Boolean = other is Layout && native == other.native

    override fun hashCode(): Int = native.spec.hashCode()

    override fun toString(): String = native.spec
}
