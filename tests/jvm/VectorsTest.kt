package tests

import com.google.gson.Gson
import com.google.gson.JsonElement
import com.google.gson.JsonNull
import com.google.gson.JsonObject
import com.google.gson.JsonParser
import org.junit.Assert.assertEquals
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized
import snowmint.Bounds
import snowmint.Cipher
import snowmint.Codec
import snowmint.Decoded
import snowmint.Layout
import snowmint.Snowflake
import snowmint.bounds
import snowmint.compose
import snowmint.composeInShard
import snowmint.decode
import snowmint.fromBase32
import snowmint.parseTypeid
import snowmint.parseUuid
import snowmint.scatter
import snowmint.timestampsMs
import snowmint.toBase32
import snowmint.typeid
import snowmint.uuid7At
import snowmint.uuid7Bounds
import snowmint.uuid7TimestampMs
import snowmint.uuidFromBase32
import snowmint.uuidTimestampMs
import java.io.File
import java.util.UUID
import java.util.concurrent.atomic.AtomicLong

/** The table of cases that every language runs. */
@RunWith(Parameterized::class)
class VectorsTest(private val name: String, private val case: JsonObject) {
    @Test
    fun holds() {
        val givesLong = text("call") in listOf("compose", "from_base32", "codec_decode")
        if (givesLong && case["expect"]?.asString?.toBigIntegerOrNull()?.bitLength() == 64) {
            // A `Long` could hold it only as a negative number.
            fails("invalid_id", "sign bit") { call() }
        } else {
            check(case, case["expect"], ::call)
        }
    }

    private fun check(step: JsonObject, expected: JsonElement?, action: () -> Any?) {
        val error = step.getAsJsonObject("error")
        if (error == null) {
            val json = Gson().newBuilder().serializeNulls().create()
            assertEquals(name, expected ?: JsonNull.INSTANCE, json.toJsonTree(action()))
        } else {
            val mentions = error.getAsJsonArray("mentions").map { it.asString }
            fails(error["code"].asString, *mentions.toTypedArray(), action = action)
        }
    }

    private fun call(): Any? = when (val call = text("call")) {
        "decode" -> fields(decoded())
        "decode_bytes" -> fields(decode(bytes("hex"), layout))
        "timestamps_ms" -> timestampsMs(column(), layout)
        "compose" -> "${composed()}"
        "bounds" -> ends(atTime({ bounds(it, layout) }, { bounds(it, layout) }))
        "layout" -> "$layout"
        "uuid7_at" -> "${atTime(::uuid7At, ::uuid7At)}".take(text("expect").length)
        "uuid7_bounds" -> ends(atTime(::uuid7Bounds, ::uuid7Bounds))
        "uuid7_timestamp_ms" -> uuid7TimestampMs(UUID.fromString(text("uuid")))
        "uuid_timestamp_ms" -> uuidTimestampMs(text("uuid"))
        "parse_uuid" -> "${parseUuid(text("text"))}"
        "typeid" -> typeid(text("prefix"), UUID.fromString(text("uuid")))
        "parse_typeid" -> "${parseTypeid(text("text"), case["prefix"]?.asString)}"
        "to_base32" -> toBase32(text("id"))
        "from_base32" -> "${fromEitherBase32(text("text"))}"
        "codec_encode" -> codec.encode(text("id"))
        "codec_decode" -> "${codec.decode(text("text"))}"
        "encrypt" -> "${cipher.encrypt(text("id"))}"
        "decrypt" -> "${cipher.decrypt(text("id"))}"
        "scatter" -> "${scatter(text("id"))}"
        "open", "mint" -> null.also { mint() }
        else -> error("no test knows the call $call")
    }

    private fun text(key: String): String = case[key].asString

    private val layout get() = Layout(text("layout"))

    private fun bytes(key: String) = text(key).chunked(2).map {
        it.toInt(16).toByte()
    }.toByteArray()

    private fun column() = case.getAsJsonArray("ids").map { it.asLong }.toLongArray()

    private val cipher get() = Cipher(bytes("key_hex"))

    private val codec get() = Codec(text("prefix"), case["key_hex"]?.let { bytes("key_hex") })

    private fun fromEitherBase32(text: String): Any =
        if (text.length == 26) uuidFromBase32(text) else fromBase32(text)

    private fun <R> atTime(ofNumber: (Long) -> R, ofText: (String) -> R): R =
        text("time").toLongOrNull()?.let(ofNumber) ?: ofText(text("time"))

    private fun ends(bounds: Bounds<*>) = listOf("${bounds.least}", "${bounds.greatest}")

    private fun composed(): Long {
        val (time, worker, sequence) = listOf("time", "worker", "sequence").map { case[it].asLong }
        val shard = case["shard"]?.asLong ?: return compose(time, worker, sequence, layout)
        return composeInShard(time, worker, sequence, shard, layout)
    }

    private fun decoded(): Decoded = decode(text("id"), layout).apply {
        id.toLongOrNull()?.let { assertEquals(this, decode(it, layout)) }
    }

    private fun fields(decoded: Decoded): Map<String, Long?> = with(decoded) {
        mapOf(
            "timestamp_ms" to timestampMs,
            "worker" to worker,
            "sequence" to sequence,
            "datacenter" to datacenter,
            "machine" to machine,
        ) + listOfNotNull(shard?.let { "shard" to it })
    }

    private fun mint() {
        val now = AtomicLong(case["clock_ms"].asLong)
        val builder = Snowflake.builder().clock(now::get)
        case.getAsJsonObject("options").entrySet().forEach { builder.set(it.key, it.value) }
        builder.open(text("leaser")).use { ids ->
            for (step in case.getAsJsonArray("steps")?.map { it.asJsonObject }.orEmpty()) {
                now.set(step["clock_ms"].asLong)
                val shard = step["shard"]?.asLong
                val next = { if (shard == null) ids.nextString() else "${ids.nextInShard(shard)}" }
                check(step, step["last"]) { List(step["count"].asInt) { next() }.last() }
            }
        }
    }

    private fun Snowflake.Builder.set(option: String, value: JsonElement) = when (option) {
        "layout" -> layout(value.asString)
        "namespace" -> namespace(value.asString)
        "workers" -> workers(value.asString)
        "datacenter" -> datacenter(value.asLong)
        "after_id" -> afterId(value.asLong)
        "random_sequence_start" -> randomSequenceStart(value.asBoolean)
        else -> error("no test knows the option $option")
    }

    companion object {
        @JvmStatic
        @Parameterized.Parameters(name = "{0}")
        fun cases(): List<Array<Any>> {
            val table = JsonParser.parseString(File(setting("vectors")).readText()).asJsonObject
            val cases = table.getAsJsonArray("cases").map { it.asJsonObject }
            // A misspelt option does not compile here.
            return cases.filterNot { it.has("by_name") }.map { arrayOf(it["name"].asString, it) }
        }
    }
}
