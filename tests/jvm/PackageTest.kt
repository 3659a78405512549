package tests

import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import snowmint.Snowflake
import java.io.File
import java.lang.invoke.MethodType
import java.lang.module.ModuleFinder
import java.lang.reflect.Modifier
import java.util.jar.JarFile

class PackageTest : Suite() {
    private val jar = File(Snowflake::class.java.protectionDomain.codeSource.location.toURI())

    private val publicClasses = JarFile(jar).use { it.entries().toList() }
        .mapNotNull { Regex("snowmint/([^/]+)\\.class").matchEntire(it.name) }
        .map { Class.forName("snowmint.${it.groupValues[1]}") }
        .filter { Modifier.isPublic(it.modifiers) && !it.isSynthetic }

    @Test
    fun `the public classes are these, and the module exports no others`() {
        val expected = """
            Blocks Blocks.Builder Blocks.Companion Bounds Cipher Codec Decoded Layout Lease
            LeaseRequest Leaser Snowflake Snowflake.Builder Snowflake.Companion Snowmint
            SnowmintException Stats Uuid7Generator WorkerRange
        """.trim().split(Regex("\\s+"))
        val names = publicClasses.map { it.name.removePrefix("snowmint.").replace('$', '.') }
        assertEquals(expected, names.sorted())
        val module = ModuleFinder.of(jar.toPath()).findAll().single().descriptor()
        val exported = module.exports().map { it.source() }
        assertEquals(listOf("snowmint", "snowmint.hibernate"), exported.sorted())
    }

    @Test
    fun `no public signature names an internal type`() {
        val members = publicClasses.flatMap { type ->
            type.methods.filterNot { it.isSynthetic }.map { it.toGenericString() } +
                type.constructors.filterNot { it.isSynthetic }.map { it.toGenericString() } +
                type.fields.map { it.toGenericString() }
        }
        assertTrue(members.size > 100)
        assertEquals(listOf<String>(), members.filter { "internal" in it || "jna" in it })
    }

    @Test
    fun `a program that was compiled against the last release still links`() {
        val present = publicClasses.flatMap { type ->
            val methods = type.methods.map {
                it.name + descriptor(it.returnType, it.parameterTypes)
            }
            val constructors = type.constructors.map { descriptor(Void.TYPE, it.parameterTypes) }
            (methods + constructors.map { "<init>$it" }).map { "${type.name}.$it" }
        }
        val released = File(setting("vectors")).resolveSibling("jvm/released.txt").readLines()
        assertTrue(released.size > 100)
        assertEquals(setOf<String>(), released.toSet() - present.toSet())
    }

    private fun descriptor(result: Class<*>, parameters: Array<Class<*>>) =
        MethodType.methodType(result, parameters).toMethodDescriptorString()

    @Test
    fun `every store is built in`() {
        val paths =
            mapOf(
                "etcd" to "",
                "mysql" to "/db",
                "postgres" to "/db",
                "redis" to "",
                "zookeeper" to "/ids",
            )
        for ((scheme, path) in paths) {
            // A lazy generator checks its leaser, and connects to nothing.
            Snowflake.builder().lazy(true).open("$scheme://app:secret@127.0.0.1:1$path").use {
                assertTrue(it.stats().leaser, it.stats().leaser.startsWith("$scheme://"))
            }
        }
    }

    @Test
    fun `kubernetes is built in`() {
        val leaser = "kubernetes://ids?server=https://127.0.0.1:1"
        Snowflake.builder().lazy(true).open(leaser).use { assertEquals(leaser, it.stats().leaser) }
    }

    @Test
    fun `the manual's samples run`() {
        for (sample in setting("samples").split(",")) {
            val main = Class.forName(sample).getMethod("main", Array<String>::class.java)
            main.apply { isAccessible = true }.invoke(null, arrayOf<String>())
        }
    }
}
