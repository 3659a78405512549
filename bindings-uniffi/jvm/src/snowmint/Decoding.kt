@file:JvmName("Snowmint")
@file:JvmMultifileClass

package snowmint

import snowmint.internal.Decoder
import snowmint.internal.Time
import snowmint.internal.boundary
import snowmint.internal.time
import java.time.Instant
import java.util.UUID

/** The fields of an ID; null for those that it lacks. It may gain more, so do not implement it. */
public interface Decoded {
    /** The ID itself, as canonical text. */
    public val id: String

    /** The first millisecond of its tick, in Unix time. */
    public val timestampMs: Long

    /** The whole worker field. */
    public val worker: Long?

    /** Its place in its tick. */
    public val sequence: Long?

    /** The worker's top bits, where the layout splits it. */
    public val datacenter: Long?

    /** The worker's other bits, where the layout splits it. */
    public val machine: Long?

    /** The ID's lowest bits, where the layout has a shard. */
    public val shard: Long?
}

/** The least and the greatest ID of an instant, for range scans. */
public data class Bounds<T>(val least: T, val greatest: T)

/** Takes a Snowflake ID apart. Without a [layout], it has the default one. */
@JvmOverloads
public fun decode(id: Long, layout: Layout? = null): Decoded = decoder(layout).decode(id)

/** Takes apart a pasted Snowflake ID of up to 64 bits, TSID, UUID, TypeID or ULID. */
@JvmOverloads
public fun decode(id: String, layout: Layout? = null): Decoded = decoder(layout).decode(id)

/** Takes apart the 8 big-endian bytes of a Snowflake ID, or the 16 of a UUID. */
@JvmOverloads
public fun decode(id: ByteArray, layout: Layout? = null): Decoded = decoder(layout).decode(id)

/** Takes apart a UUID of version 1, 6 or 7. It has only its time. */
public fun decode(id: UUID): Decoded = decode(id.toString())

/** The Unix milliseconds of each Snowflake ID. An error names the index of the ID at fault. */
@JvmOverloads
public fun timestampsMs(ids: LongArray, layout: Layout? = null): LongArray =
    decoder(layout).timestampsMs(ids)

/** The Snowflake ID with these fields. Nothing makes it unique. */
@JvmOverloads
public fun compose(unixMs: Long, worker: Long, sequence: Long, layout: Layout? = null): Long =
    composeAt(time(unixMs), worker, sequence, layout)

/** The Snowflake ID with these fields. Nothing makes it unique. */
@JvmOverloads
public fun compose(time: Instant, worker: Long, sequence: Long, layout: Layout? = null): Long =
    composeAt(time(time), worker, sequence, layout)

/** The Snowflake ID with these fields. [time] is RFC 3339, or a date. */
@JvmOverloads
public fun compose(time: String, worker: Long, sequence: Long, layout: Layout? = null): Long =
    composeAt(time(time), worker, sequence, layout)

/** As [compose], for a layout that has a shard. */
public fun composeInShard(
    unixMs: Long,
    worker: Long,
    sequence: Long,
    shard: Long,
    layout: Layout,
): Long = composeAt(time(unixMs), worker, sequence, layout, shard)

/** As [compose], for a layout that has a shard. */
public fun composeInShard(
    time: Instant,
    worker: Long,
    sequence: Long,
    shard: Long,
    layout: Layout,
): Long = composeAt(time(time), worker, sequence, layout, shard)

/** As [compose], for a layout that has a shard. */
public fun composeInShard(
    time: String,
    worker: Long,
    sequence: Long,
    shard: Long,
    layout: Layout,
): Long = composeAt(time(time), worker, sequence, layout, shard)

/** The least and the greatest Snowflake ID of an instant. */
@JvmOverloads
public fun bounds(unixMs: Long, layout: Layout? = null): Bounds<Long> =
    boundsAt(time(unixMs), layout)

/** The least and the greatest Snowflake ID of an instant. */
@JvmOverloads
public fun bounds(time: Instant, layout: Layout? = null): Bounds<Long> =
    boundsAt(time(time), layout)

/** The least and the greatest Snowflake ID of an instant. [time] is RFC 3339, or a date. */
@JvmOverloads
public fun bounds(time: String, layout: Layout? = null): Bounds<Long> = boundsAt(time(time), layout)

private fun spec(layout: Layout?) = layout?.toString() ?: "default"

private fun decoder(layout: Layout?) = layout?.decoder ?: boundary { Decoder.DEFAULT }

private fun composeAt(
    time: Time,
    worker: Long,
    sequence: Long,
    layout: Layout?,
    shard: Long? = null,
) = boundary { snowmint.internal.compose(time, worker, sequence, spec(layout), shard) }

private fun boundsAt(time: Time, layout: Layout?) =
    boundary { snowmint.internal.bounds(time, spec(layout)) }.run { Bounds(least, greatest) }
