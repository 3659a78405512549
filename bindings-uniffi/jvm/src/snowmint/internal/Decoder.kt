package snowmint.internal

import java.lang.ref.Reference
import java.util.UUID

/** Takes the IDs of one layout apart, through `direct/decode.rs`. */
internal class Decoder(private val spec: String) {
    /** [address] is freed when this is collected. */
    private val owner = boundary { ParsedLayout(spec) }
    private val address = owner.address()

    fun decode(id: Long): snowmint.Decoded =
        fields { Jni.decodeNumber(address, id, it) } ?: refuse(Id.Number(id))

    fun decode(id: String): snowmint.Decoded =
        fields { Jni.decodeText(address, id, id.length, it) } ?: refuse(Id.Text(id))

    fun decode(id: ByteArray): snowmint.Decoded =
        fields { Jni.decodeBytes(address, id, id.size, it) } ?: refuse(Id.Bytes(id))

    fun timestampsMs(ids: LongArray): LongArray {
        val column = ids.copyOf()
        val isDone = Jni.replaceByTimestamps(address, column)
        Reference.reachabilityFence(owner)
        return if (isDone) column else failAs { snowmint.internal.timestampsMs(ids.asList(), spec) }
    }

    private inline fun fields(write: (LongArray) -> Boolean): snowmint.Decoded? {
        val numbers = LongArray(8)
        val isDone = write(numbers)
        Reference.reachabilityFence(owner)
        return if (isDone) DecodedRecord(numbers) else null
    }

    private fun refuse(id: Id): Nothing = failAs { snowmint.internal.decode(id, spec) }

    companion object {
        val DEFAULT = Decoder("default")
    }
}

/** Few callers want the text of the ID, so it is made on request. */
private class DecodedRecord(private val numbers: LongArray) : snowmint.Decoded {
    override val id: String
        get() = when (worker) {
            null -> UUID(numbers[0], numbers[1]).toString()
            else -> java.lang.Long.toUnsignedString(numbers[1])
        }
    override val timestampMs: Long get() = numbers[2]
    override val worker: Long? get() = optional(3)
    override val sequence: Long? get() = optional(4)
    override val datacenter: Long? get() = optional(5)
    override val machine: Long? get() = optional(6)
    override val shard: Long? get() = optional(7)

    private fun optional(index: Int): Long? = if (numbers[index] < 0) null else numbers[index]

    override fun equals(other: Any?): Boolean =
        other is DecodedRecord && numbers.contentEquals(other.numbers)

    override fun hashCode(): Int = numbers.contentHashCode()

    override fun toString(): String =
        "DecodedRecord(id=$id, timestampMs=$timestampMs, worker=$worker, sequence=$sequence, " +
            "datacenter=$datacenter, machine=$machine, shard=$shard)"
}
