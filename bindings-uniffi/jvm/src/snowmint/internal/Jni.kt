package snowmint.internal

/** The functions of `src/direct/`, which describes them. [NativeLibrary] binds them. */
internal object Jni {
    @JvmStatic
    external fun nextInTick(ids: Long): Long

    @JvmStatic
    external fun poll(
        kind: Int,
        generator: Long,
        shard: Long,
        out: LongArray?,
        filled: Int,
        call: Long,
    ): Long

    @JvmStatic
    external fun pauseNanos(call: Long): Long

    @JvmStatic
    external fun block(kind: Int, generator: Long, call: Long)

    @JvmStatic
    external fun abandon(call: Long)

    @JvmStatic
    external fun uuid7Low(high: Long): Long

    @JvmStatic
    external fun uuid7(halves: LongArray): Boolean

    @JvmStatic
    external fun uuid4(halves: LongArray): Boolean

    @JvmStatic
    external fun timestampMs(layout: Long, id: Long): Long

    @JvmStatic
    external fun field(layout: Long, id: Long, index: Int): Long

    @JvmStatic
    external fun decodeText(layout: Long, id: String, length: Int, out: LongArray): Boolean

    @JvmStatic
    external fun decodeBytes(layout: Long, id: ByteArray, length: Int, out: LongArray): Boolean

    @JvmStatic
    external fun replaceByTimestamps(layout: Long, column: LongArray): Boolean
}
