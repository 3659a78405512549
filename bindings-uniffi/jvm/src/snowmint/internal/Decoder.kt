package snowmint.internal

import com.google.gson.annotations.JsonAdapter
import java.lang.ref.Reference
import java.util.UUID

/** Takes the IDs of one layout apart, through `direct/decode.rs`. */
internal class Decoder(private val spec: String) {
    /** [address] is freed when this is collected. */
    private val owner = boundary { ParsedLayout(spec) }
    private val address = owner.address()

    fun decode(id: Long): snowmint.Decoded {
        val timestampMs = Jni.timestampMs(address, id)
        Reference.reachabilityFence(owner)
        if (timestampMs < 0) refuse(Id.Number(id))
        return DecodedRecord(this, timestampMs, false, 0, id)
    }

    fun decode(id: String): snowmint.Decoded =
        fields { Jni.decodeText(address, id, id.length, it) } ?: refuse(Id.Text(id))

    fun decode(id: ByteArray): snowmint.Decoded =
        fields { Jni.decodeBytes(address, id, id.size, it) } ?: refuse(Id.Bytes(id))

    fun field(id: Long, index: Int): Long? {
        val value = Jni.field(address, id, index)
        Reference.reachabilityFence(owner)
        return if (value < 0) null else value
    }

    fun timestampsMs(ids: LongArray): LongArray {
        val column = ids.copyOf()
        val isDone = Jni.replaceByTimestamps(address, column)
        Reference.reachabilityFence(owner)
        return if (isDone) column else failAs { snowmint.internal.timestampsMs(ids.asList(), spec) }
    }

    private inline fun fields(write: (LongArray) -> Boolean): snowmint.Decoded? {
        val numbers = LongArray(4)
        val isDone = write(numbers)
        Reference.reachabilityFence(owner)
        if (!isDone) return null
        val (timestampMs, isUuid, high, low) = numbers
        return DecodedRecord(this, timestampMs, isUuid != 0L, high, low)
    }

    private fun refuse(id: Id): Nothing = failAs { snowmint.internal.decode(id, spec) }

    companion object {
        val DEFAULT = Decoder("default")
    }
}

/** Few callers want every field, so each is made on request. A Snowflake ID is [low] alone. */
@JsonAdapter(DecodedForGson::class)
private class DecodedRecord(
    private val decoder: Decoder,
    override val timestampMs: Long,
    private val isUuid: Boolean,
    private val high: Long,
    private val low: Long,
) : snowmint.Decoded {
    override val id: String
        get() = if (isUuid) UUID(high, low).toString() else java.lang.Long.toUnsignedString(low)
    override val worker: Long? get() = read(0)
    override val sequence: Long? get() = read(1)
    override val datacenter: Long? get() = read(2)
    override val machine: Long? get() = read(3)
    override val shard: Long? get() = read(4)

    private fun read(index: Int): Long? = if (isUuid) null else decoder.field(low, index)

    private fun all() = listOf<Any?>(id, timestampMs, worker, sequence, datacenter, machine, shard)

    override fun equals(other: Any?): Boolean = other is DecodedRecord && all() == other.all()

    override fun hashCode(): Int = all().hashCode()

    override fun toString(): String =
        "DecodedRecord(id=$id, timestampMs=$timestampMs, worker=$worker, sequence=$sequence, " +
            "datacenter=$datacenter, machine=$machine, shard=$shard)"
}
