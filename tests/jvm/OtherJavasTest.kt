package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.lang.module.ModuleFinder

/** The oldest Java and a new one, and the jar that needs no Kotlin. */
class OtherJavasTest : Suite() {
    private val classPath = System.getProperty("java.class.path")
    private val javaOnly = File(setting("javaOnly"))
    private val jna = setting("runtime").split(File.pathSeparator).single { it.endsWith("jna.jar") }

    /** The tests and their libraries, with neither snowmint nor Kotlin. */
    private val testsOnly = classPath.split(File.pathSeparator)
        .filter { it !in setting("runtime").split(File.pathSeparator) }

    private fun path(entries: List<String>) = entries.joinToString(File.pathSeparator)

    private fun assertJavaTestPasses(home: String, vararg flags: String) {
        val junit = java(*flags, "org.junit.runner.JUnitCore", "tests.JavaTest", home = home)
        val report = outputOf(junit)
        assertTrue("$report", report.any { it.startsWith("OK (") })
    }

    @Test
    fun `a virtual thread leaves its carrier in every wait`() {
        val flags = arrayOf("-Djdk.virtualThreadScheduler.parallelism=1", "-cp", classPath)
        val program = java(*flags, "tests.VirtualThreads", pool, home = setting("newJava"))
        val waits = listOf("open", "close", "a lease", "a full tick", "fill", "a shard", "a block")
        assertEquals(waits.map { "$it: ok" } + "a store: store_unavailable", outputOf(program))
    }

    @Test
    fun `snowmint-java runs on the oldest Java, with JNA alone`() {
        val entries = testsOnly + jna + javaOnly.path
        assertJavaTestPasses(setting("oldestJava"), "-Xcheck:jni", "-cp", path(entries))
    }

    @Test
    fun `snowmint-java runs as a module on a new Java`() {
        val modules = path(listOf(jna, javaOnly.path))
        val flags = arrayOf("--module-path", modules, "--add-modules", "snowmint")
        assertJavaTestPasses(setting("newJava"), *flags, "-cp", path(testsOnly))
    }

    @Test
    fun `only the main jar asks for Kotlin`() {
        fun pom(jar: File) = File(jar.path.removeSuffix("jar") + "pom").readText()
        val main = javaOnly.resolveSibling(javaOnly.name.replace("-java", ""))
        assertTrue("<artifactId>kotlin-stdlib<" in pom(main))
        assertTrue("<artifactId>snowmint-java<" in pom(javaOnly))
        assertFalse("kotlin" in pom(javaOnly))
        val module = ModuleFinder.of(javaOnly.toPath()).findAll().single().descriptor()
        assertEquals(listOf<String>(), module.packages().filterNot { it.startsWith("snowmint") })
    }
}
