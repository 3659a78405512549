@file:JvmName("Snowmint")
@file:JvmMultifileClass

package snowmint

import snowmint.internal.Id
import snowmint.internal.Time
import snowmint.internal.UserClock
import snowmint.internal.boundary
import snowmint.internal.checkCount
import snowmint.internal.nextUuid4
import snowmint.internal.nextUuid7
import snowmint.internal.time
import java.time.Instant
import java.util.UUID
import java.util.function.LongSupplier

/** A UUIDv7, greater than every earlier one of this process. */
public fun uuid7(): UUID = boundary { nextUuid7() }

/** A random UUID, which reveals neither time nor order. */
public fun uuid4(): UUID = boundary { nextUuid4() }

/** [count] increasing UUIDv7, at most 10,000,000. */
public fun uuid7Batch(count: Int): List<UUID> = boundary {
    checkCount(count)
    List(count) { nextUuid7() }
}

/** A random UUIDv7 that carries a time, for backfills. It does not affect [uuid7]. */
public fun uuid7At(unixMs: Long): UUID = stampedAt(time(unixMs))

/** A random UUIDv7 that carries [time], for backfills. It does not affect [uuid7]. */
public fun uuid7At(time: Instant): UUID = stampedAt(time(time))

/** A random UUIDv7 that carries [time], which is RFC 3339 or a date. */
public fun uuid7At(time: String): UUID = stampedAt(time(time))

/** The Unix milliseconds that a UUIDv7 carries. */
public fun uuid7TimestampMs(id: UUID): Long = boundary { snowmint.internal.uuid7TimestampMs(id) }

/** The Unix milliseconds in the 16 big-endian bytes of a UUIDv7. */
public fun uuid7TimestampMs(id: ByteArray): Long = uuid7TimestampMs(parseUuid(id))

/** The Unix milliseconds that a UUID of version 1, 6 or 7 carries. */
public fun uuidTimestampMs(id: UUID): Long = uuidTimestampMs(id.toString())

/** The Unix milliseconds in the text of a UUID of version 1, 6 or 7, a TypeID or a ULID. */
public fun uuidTimestampMs(id: String): Long = timestampOf(Id.Text(id))

/** The Unix milliseconds in the 16 big-endian bytes of a UUID of version 1, 6 or 7. */
public fun uuidTimestampMs(id: ByteArray): Long = timestampOf(Id.Bytes(id))

/** Reads a UUID in either case, with or without hyphens, in braces or as a URN. */
public fun parseUuid(text: String): UUID = boundary { snowmint.internal.parseUuid(text) }

/** The UUID with these 16 big-endian bytes. */
public fun parseUuid(bytes: ByteArray): UUID = boundary { snowmint.internal.uuidFromBytes(bytes) }

/** The least and the greatest UUIDv7 of an instant, in the order of their bytes. */
public fun uuid7Bounds(unixMs: Long): Bounds<UUID> = uuidBoundsAt(time(unixMs))

/** The least and the greatest UUIDv7 of an instant, in the order of their bytes. */
public fun uuid7Bounds(time: Instant): Bounds<UUID> = uuidBoundsAt(time(time))

/** The least and the greatest UUIDv7 of [time], which is RFC 3339 or a date. */
public fun uuid7Bounds(time: String): Bounds<UUID> = uuidBoundsAt(time(time))

/** A UUIDv7 sequence of its own. The clock gives Unix milliseconds, for tests. */
public class Uuid7Generator @JvmOverloads constructor(clock: LongSupplier? = null) {
    private val native = boundary { snowmint.internal.Uuid7Generator(clock?.let(::UserClock)) }

    /** The next UUIDv7 of this sequence. */
    public fun next(): UUID = boundary { native.next() }
}

private fun timestampOf(id: Id) = boundary { snowmint.internal.uuidTimestampMs(id) }

private fun stampedAt(time: Time) = boundary { snowmint.internal.uuid7At(time) }

private fun uuidBoundsAt(time: Time) =
    boundary { snowmint.internal.uuid7Bounds(time) }.run { Bounds(least, greatest) }
