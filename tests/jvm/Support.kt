package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Rule
import org.junit.rules.TemporaryFolder
import org.junit.rules.Timeout
import snowmint.Lease
import snowmint.LeaseRequest
import snowmint.Leaser
import snowmint.SnowmintException
import java.io.File
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.TimeUnit

/** A time inside every layout. */
const val T = 1_718_150_400_000

/** Only turns a hang into a failure. */
const val PATIENCE_SECONDS = 120L

abstract class Suite {
    @get:Rule
    val timeout: Timeout = Timeout.seconds(2 * PATIENCE_SECONDS)

    @get:Rule
    val folder = TemporaryFolder()

    /** A pool that no other test uses. */
    val pool get() = "file://${folder.root}"

    /** The lines that [command] printed. It must end by itself, with status 0. */
    fun outputOf(command: ProcessBuilder): List<String> {
        val (output, errors) = folder.newFile() to folder.newFile()
        val child = command.redirectOutput(output).redirectError(errors).start()
        try {
            assertTrue("the JVM did not exit", child.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS))
        } finally {
            child.destroyForcibly()
        }
        assertEquals(output.readText() + errors.readText(), 0, child.exitValue())
        return output.readLines()
    }
}

/** What `cargo xtask test jvm` passes in. */
fun setting(name: String): String = checkNotNull(System.getProperty("tests.$name")) { name }

fun fails(code: String, vararg mentions: String, action: () -> Any?): SnowmintException {
    val error = assertThrows(SnowmintException::class.java) { action() }
    assertEquals("$error", code, error.code)
    mentions.forEach { assertTrue("$error lacks $it", it in error.message) }
    return error
}

fun eventually(condition: () -> Boolean) {
    val deadline = System.nanoTime() + PATIENCE_SECONDS * 1_000_000_000
    while (!condition()) {
        assertTrue("it never happened", System.nanoTime() < deadline)
        Thread.sleep(10)
    }
}

fun <E : Comparable<E>> assertIncreasing(ids: List<E>) =
    assertTrue(ids.size > 1 && ids.zipWithNext().all { (a, b) -> a < b })

/** Grants worker 3, and notes what it is asked. */
open class RecordingLeaser : Leaser {
    val requests = CopyOnWriteArrayList<LeaseRequest>()
    val renewed = CopyOnWriteArrayList<Lease>()
    val released = CopyOnWriteArrayList<Pair<Lease, Long>>()

    override fun acquire(request: LeaseRequest): Lease? {
        requests += request
        return Lease(3, request.nowMs, request.untilMs, TOKEN)
    }

    override fun renew(lease: Lease, request: LeaseRequest): Lease? {
        renewed += lease
        return Lease(lease.worker, lease.notBeforeMs, request.untilMs, lease.token)
    }

    override fun release(lease: Lease, lastUsedMs: Long) {
        released += lease to lastUsedMs
    }

    companion object {
        const val TOKEN = "s3cret \u00e9 \ud83d\ude00"
    }
}

fun java(vararg arguments: String, home: String = System.getProperty("java.home")): ProcessBuilder {
    val java = File(home, "bin/java").path
    return ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *arguments)
}
