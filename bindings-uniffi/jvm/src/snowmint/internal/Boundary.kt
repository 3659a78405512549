package snowmint.internal

import snowmint.SnowmintException
import java.nio.charset.CharacterCodingException
import java.time.Instant
import snowmint.internal.SnowmintException as NativeException

/** Every call into the native library runs inside this, so that only our exception comes out. */
internal inline fun <T> boundary(call: () -> T): T = try {
    NativeLibrary.ensureLoaded()
    call()
} catch (error: Throwable) {
    throw translate(error)
}

/** A call through JNI has failed, and [call] throws its error through UniFFI. */
internal inline fun failAs(call: () -> Unit): Nothing = boundary {
    call()
    throw InternalException("a call failed through JNI, but not through UniFFI")
}

internal fun translate(error: Throwable): Throwable = when (error) {
    is NativeException.Failure ->
        SnowmintException(error.code, error.detail, (error.origin as Thrown?)?.error)

    is InternalException ->
        SnowmintException("internal", "${error.message}; please report it as a bug", error)

    is CharacterCodingException ->
        SnowmintException("invalid_argument", "a string holds half a surrogate pair; mend it")

    is LinkageError -> SnowmintException("unsupported", loadFailure(), error)

    else -> error
}

private fun loadFailure(): String {
    val platform = "${System.getProperty("os.name")} on ${System.getProperty("os.arch")}"
    return "snowmint's native library did not load; see the cause. It needs JNA, a jar that was " +
        "built for $platform, and a `jna.tmpdir` from which programs may run"
}

internal fun time(unixMs: Long): Time = Time.UnixMs(unixMs)

internal fun time(instant: Instant): Time =
    Time.Instant(instant.epochSecond, instant.nano / 1_000_000)

internal fun time(text: String): Time = Time.Text(text)

internal fun newBatch(count: Int): LongArray {
    boundary { checkCount(count) }
    return LongArray(count)
}
