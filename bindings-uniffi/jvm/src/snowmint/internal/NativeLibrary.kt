package snowmint.internal

import com.sun.jna.CallbackThreadInitializer
import com.sun.jna.Native
import com.sun.jna.Pointer
import java.io.File
import java.util.UUID

/** Where Alpine and Debian keep musl. */
private val MUSL = Regex("/ld-musl-|-linux-musl/libc\\.so")

/** Loads the library from the jar, at first use. */
@Suppress("ktlint:standard:function-naming")
internal object NativeLibrary {
    init {
        // UniFFI's code loads the library too, and takes its name from this property.
        val property = "uniffi.component.snowmint.libraryOverride"
        if (runsOnMusl()) System.getProperties().putIfAbsent(property, "snowmint_uniffi_musl")

        // JNA attaches our thread for each callback. Unless that is as a daemon, a leaser that
        // hangs keeps the JVM alive. JNA heeds this only before UniFFI registers the callbacks.
        val asDaemon = CallbackThreadInitializer(true, true, "snowmint")
        listOf(
            uniffiCallbackInterfaceLeaser.acquire,
            uniffiCallbackInterfaceLeaser.renew,
            uniffiCallbackInterfaceLeaser.release,
            uniffiCallbackInterfaceClock.nowMs,
            uniffiCallbackInterfaceLogger.log,
        ).forEach { Native.setCallbackThreadInitializer(it, asDaemon) }

        uniffiEnsureInitialized()
        Native.register(NativeLibrary::class.java, System.getProperty(property, "snowmint_uniffi"))
        setLogger(SystemLogger)
    }

    fun ensureLoaded() = Unit

    /** JNA looks in one folder for every Linux. A machine can have both C libraries installed. */
    private fun runsOnMusl(): Boolean {
        val mappedFiles = File("/proc/self/maps")
        return mappedFiles.canRead() && MUSL.containsMatchIn(mappedFiles.readText())
    }

    fun nextUuid7(): UUID = fromHalves(::snowmint_uuid7_halves) ?: uuid7()

    fun nextUuid4(): UUID = fromHalves(::snowmint_uuid4_halves) ?: uuid4()

    private inline fun fromHalves(write: (LongArray) -> Int): UUID? {
        val halves = LongArray(2)
        return if (write(halves) != 0) UUID(halves[0], halves[1]) else null
    }

    external fun snowmint_next_in_tick(ids: Long): Long

    external fun snowmint_fill_in_tick(ids: Long, out: Pointer, count: Int): Int

    private external fun snowmint_uuid7_halves(halves: LongArray): Int

    private external fun snowmint_uuid4_halves(halves: LongArray): Int
}
