// UUIDs through `direct/uuids.rs`. Where that fails, UniFFI tries again, and has the error.

package snowmint.internal

import java.util.UUID

/** Only a guess, which the native side checks. Threads may therefore race for it. */
private var lastHigh = 0L

internal fun nextUuid7(): UUID {
    val high = lastHigh
    val low = Jni.uuid7Low(high)
    return if (low != 0L) UUID(high, low) else nextUuid7WithNewHigh()
}

private fun nextUuid7WithNewHigh(): UUID {
    val uuid = fromHalves { Jni.uuid7(it) } ?: uuid7()
    lastHigh = uuid.mostSignificantBits
    return uuid
}

internal fun nextUuid4(): UUID = fromHalves { Jni.uuid4(it) } ?: uuid4()

private inline fun fromHalves(write: (LongArray) -> Boolean): UUID? {
    val halves = LongArray(2)
    return if (write(halves)) UUID(halves[0], halves[1]) else null
}
