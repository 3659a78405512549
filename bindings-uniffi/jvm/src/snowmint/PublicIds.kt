@file:JvmName("Snowmint")
@file:JvmMultifileClass

package snowmint

import snowmint.internal.Id
import snowmint.internal.boundary

/**
 * Maps an ID to a public one and back, so that a URL shows neither when a row was made nor how many
 * there are. Every 63-bit number decrypts to some ID: a public ID proves nothing.
 *
 * @param key 32 random bytes.
 * @param tweak gives another map from the same key, such as one for each table. It is no secret.
 */
public class Cipher @JvmOverloads constructor(key: ByteArray, tweak: ByteArray = ByteArray(0)) {
    private val native = boundary { snowmint.internal.Cipher(key, tweak) }

    /** The public form of [id]. */
    public fun encrypt(id: Long): Long = boundary { native.encrypt(Id.Number(id)) }

    /** The public form of an ID in decimal text. */
    public fun encrypt(id: String): Long = boundary { native.encrypt(Id.Text(id)) }

    /** The public form of an ID in 8 big-endian bytes. */
    public fun encrypt(id: ByteArray): Long = boundary { native.encrypt(Id.Bytes(id)) }

    /** The ID whose public form is [publicId]. */
    public fun decrypt(publicId: Long): Long = boundary { native.decrypt(Id.Number(publicId)) }

    /** The ID whose public form, in decimal text, is [publicId]. */
    public fun decrypt(publicId: String): Long = boundary { native.decrypt(Id.Text(publicId)) }

    /** The ID whose public form, in 8 big-endian bytes, is [publicId]. */
    public fun decrypt(publicId: ByteArray): Long = boundary { native.decrypt(Id.Bytes(publicId)) }
}

/**
 * The ID with its 63 low bits in reverse, which spreads new rows over a store that partitions by
 * key range. It is its own inverse, and hides nothing.
 */
public fun scatter(id: Long): Long = boundary { snowmint.internal.scatter(Id.Number(id)) }

/** As the first [scatter], for an ID in decimal text. */
public fun scatter(id: String): Long = boundary { snowmint.internal.scatter(Id.Text(id)) }

/** As the first [scatter], for an ID in 8 big-endian bytes. */
public fun scatter(id: ByteArray): Long = boundary { snowmint.internal.scatter(Id.Bytes(id)) }
