package tests

import org.junit.Assert.assertEquals
import org.junit.Test
import snowmint.Blocks
import snowmint.Snowflake
import snowmint.decode

class ProcessTest : Suite() {
    private val classPath = System.getProperty("java.class.path")

    private fun run(program: String, vararg flags: String): List<String> =
        outputOf(java("-cp", classPath, *flags, "tests.Child", program, pool))

    @Test
    fun `shutdown hooks can mint, and then the exit releases even a permanent lease`() {
        val minted = listOf("return", "exit").map { run(it).single().toLong() }
        val next = Snowflake.builder().workers("5").open(pool).use { it.next() }
        assertIncreasing(minted + next)
    }

    @Test
    fun `a leaser that hangs does not keep the JVM alive`() {
        assertEquals(listOf<String>(), run("hang"))
    }

    @Test
    fun `the JVM exits cleanly in the middle of callbacks`() = repeat(3) {
        assertEquals(listOf<String>(), run("busy"))
    }

    @Test
    fun `a panic arrives as internal, and the JVM lives on`() {
        val codes = run("panic", "-Djna.library.path=${setting("hooked")}")
        assertEquals(listOf("internal", "internal", "internal", "ok", "ok"), codes)
    }

    @Test
    fun `a platform that the jar lacks is unsupported, each time`() {
        assertEquals(List(2) { "unsupported" }, run("load", "-Djna.prefix=elsewhere"))
    }

    @Test
    fun `it runs as a module`() {
        val flags = arrayOf("--module-path", setting("runtime"), "--add-modules", "snowmint")
        assertEquals(listOf<String>(), run("busy", *flags))
    }

    @Test
    fun `a node of the service gives a worker and blocks to whoever has its token`() {
        val serve = ProcessBuilder(setting("cli"), "serve", "--listen", "127.0.0.1:0")
        serve.command() += listOf("--counter", "tickets")
        serve.environment() += mapOf("SNOWMINT_LEASER" to pool, "SNOWMINT_TOKEN" to "s3cret")
        val node = serve.redirectError(folder.newFile()).start()
        try {
            val url = node.inputStream.bufferedReader().readLine().substringAfterLast(' ')
            Snowflake.builder().token("s3cret").open(url).use { ids ->
                assertEquals(url, ids.stats().leaser)
                assertEquals(ids.stats().worker, decode(ids.next()).worker)
            }
            fails("store_denied") { Snowflake.builder().token("wrong").open(url) }
            Blocks.builder().token("s3cret").open(url, "tickets").use {
                assertEquals(it.next() + 1, it.next())
            }
            fails("store_denied") { Blocks.builder().token("wrong").open(url, "tickets") }
        } finally {
            node.destroyForcibly().waitFor()
        }
    }
}
