package tests

import snowmint.Lease
import snowmint.LeaseRequest
import snowmint.Snowflake
import snowmint.SnowmintException
import snowmint.uuid4
import snowmint.uuid7
import java.util.concurrent.CountDownLatch
import kotlin.concurrent.thread
import kotlin.system.exitProcess

/** The programs that [ProcessTest] runs, each in a JVM of its own. */
object Child {
    private val kept = mutableListOf<Snowflake>()

    @JvmStatic
    fun main(arguments: Array<String>) {
        val (program, pool) = arguments
        when (program) {
            "return" -> mintInShutdownHook(pool)
            "exit" -> mintInShutdownHook(pool).also { exitProcess(0) }
            "hang" -> leaveLeaserHanging()
            "busy" -> leaveLeasersBusy()
            "panic" -> panic(pool)
            "load" -> repeat(2) { println(codeOf(::uuid7)) }
        }
    }

    private fun mintInShutdownHook(pool: String) {
        val ids = Snowflake.builder().workers("5").permanent(true).open(pool).also(kept::add)
        val hook = thread(start = false) {
            // Any hook of the library's would have run by now.
            Thread.sleep(200)
            println(ids.next())
        }
        Runtime.getRuntime().addShutdownHook(hook)
    }

    private fun leaveLeaserHanging() {
        val entered = CountDownLatch(1)
        val leaser = object : RecordingLeaser() {
            override fun renew(lease: Lease, request: LeaseRequest): Lease? {
                entered.countDown()
                CountDownLatch(1).await()
                return null
            }
        }
        kept += Snowflake.builder().leaseTtlMs(10).clock { T }.open(leaser)
        entered.await()
    }

    private fun leaveLeasersBusy() {
        val leasers = List(4) { RecordingLeaser() }
        kept += leasers.map { Snowflake.builder().leaseTtlMs(10).clock { T }.open(it) }
        eventually { leasers.all { it.renewed.size > 3 } }
    }

    private fun panic(pool: String) = Snowflake.open(pool).use { ids ->
        listOf(::uuid7, ids::stats, { ids.batch(1) }, ids::next, ::uuid4).forEach {
            println(codeOf(it))
        }
    }

    private fun codeOf(call: () -> Any) = try {
        call()
        "ok"
    } catch (error: SnowmintException) {
        error.code
    }
}
