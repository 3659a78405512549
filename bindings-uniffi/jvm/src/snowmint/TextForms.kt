@file:JvmName("Snowmint")
@file:JvmMultifileClass

package snowmint

import snowmint.internal.Id
import snowmint.internal.boundary
import java.util.UUID

/**
 * A new UUIDv7 as a TypeID, such as `user_01h455vb4pex5vsknk084sn02q`.
 *
 * @param prefix up to 63 lower-case letters, with underscores only between them.
 */
public fun typeid(prefix: String): String = boundary { snowmint.internal.typeid(prefix) }

/** The TypeID of [uuid]. */
public fun typeid(prefix: String, uuid: UUID): String =
    boundary { snowmint.internal.typeid(prefix, uuid) }

/** The TypeID of a UUID in 16 big-endian bytes. */
public fun typeid(prefix: String, uuid: ByteArray): String = typeid(prefix, parseUuid(uuid))

/** The UUID of a TypeID, whose prefix must be [prefix] if that is given. */
@JvmOverloads
public fun parseTypeid(text: String, prefix: String? = null): UUID =
    boundary { snowmint.internal.parseTypeid(text, prefix) }

/** A Snowflake ID in Crockford's base32, as the 13 characters of a TSID. */
public fun toBase32(id: Long): String = base32Of(Id.Number(id))

/** A UUID in Crockford's base32, as the 26 characters of a ULID. */
public fun toBase32(id: UUID): String = toBase32(id.toString())

/** The base32 of a Snowflake ID or a UUID, in any text that [decode] reads. */
public fun toBase32(id: String): String = base32Of(Id.Text(id))

/** The base32 of the 8 big-endian bytes of a Snowflake ID, or the 16 of a UUID. */
public fun toBase32(id: ByteArray): String = base32Of(Id.Bytes(id))

/** The Snowflake ID of a TSID, which has 13 characters in either case. */
public fun fromBase32(text: String): Long = boundary { snowmint.internal.fromBase32(text) }

/** The UUID of a ULID, which has 26 characters in either case. */
public fun uuidFromBase32(text: String): UUID = boundary { snowmint.internal.uuidFromBase32(text) }

/**
 * Writes the Snowflake IDs of one type as text such as `ord_04w86bb0g4007`, and reads them back.
 *
 * @property prefix up to 63 lower-case letters, with underscores only between them.
 * @param key 32 random bytes, with which each ID is encrypted. Without a key, the text sorts as its
 *   ID does, and hides nothing.
 */
public class Codec @JvmOverloads constructor(public val prefix: String, key: ByteArray? = null) {
    private val native = boundary { snowmint.internal.Codec(prefix, key) }

    /** The text of [id]. */
    public fun encode(id: Long): String = boundary { native.encode(Id.Number(id)) }

    /** The text of an ID in decimal digits. */
    public fun encode(id: String): String = boundary { native.encode(Id.Text(id)) }

    /** The text of an ID in 8 big-endian bytes. */
    public fun encode(id: ByteArray): String = boundary { native.encode(Id.Bytes(id)) }

    /** The ID of [text]. Another prefix is `invalid_id`, but made-up text may give some ID. */
    public fun decode(text: String): Long = boundary { native.decode(text) }
}

private fun base32Of(id: Id) = boundary { snowmint.internal.toBase32(id) }
