package snowmint.internal

import com.sun.jna.CallbackThreadInitializer
import com.sun.jna.JNIEnv
import com.sun.jna.Library
import com.sun.jna.Native
import java.io.File

/** Where Alpine and Debian keep musl. */
private val MUSL = Regex("/ld-musl-|-linux-musl/libc\\.so")

/** Loads the library from the jar, at first use. */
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
        bindJni(System.getProperty(property, "snowmint_uniffi"))
        setLogger(SystemLogger)
    }

    fun ensureLoaded() = Unit

    /** JNA looks in one folder for every Linux. A machine can have both C libraries installed. */
    private fun runsOnMusl(): Boolean {
        val mappedFiles = File("/proc/self/maps")
        return mappedFiles.canRead() && MUSL.containsMatchIn(mappedFiles.readText())
    }

    /** With this name and loader, JNA gives the copy of the library that UniFFI has loaded. */
    private fun bindJni(name: String) {
        val library = com.sun.jna.NativeLibrary.getInstance(name, Jni::class.java.classLoader)
        val status = library.getFunction("snowmint_register_natives").invoke(
            Int::class.java,
            arrayOf<Any>(JNIEnv.CURRENT, Jni::class.java),
            mapOf(Library.OPTION_ALLOW_OBJECTS to true),
        )
        if (status != 0) throw UnsatisfiedLinkError("JNI's RegisterNatives gave $status")
    }
}
