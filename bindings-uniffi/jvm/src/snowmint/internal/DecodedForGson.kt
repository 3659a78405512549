package snowmint.internal

import com.google.gson.JsonElement
import com.google.gson.JsonSerializationContext
import com.google.gson.JsonSerializer
import java.lang.reflect.Type

/** Gson reads fields, where a `Decoded` has only getters. Nothing but Gson loads this class. */
internal class DecodedForGson : JsonSerializer<snowmint.Decoded> {
    override fun serialize(
        decoded: snowmint.Decoded,
        type: Type,
        context: JsonSerializationContext,
    ): JsonElement = context.serialize(Fields(decoded))

    private class Fields(from: snowmint.Decoded) {
        val id = from.id
        val timestampMs = from.timestampMs
        val worker = from.worker
        val sequence = from.sequence
        val datacenter = from.datacenter
        val machine = from.machine
        val shard = from.shard
    }
}
