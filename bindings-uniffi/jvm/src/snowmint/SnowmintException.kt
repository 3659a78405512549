package snowmint

/**
 * The one exception of the library. Match on [code], such as `no_free_worker`: it is the same in
 * every language, and never changes. The message gives the cause and the remedy.
 *
 * A [Leaser] may throw one, and the generator then keeps its code.
 */
public class SnowmintException @JvmOverloads constructor(
    public val code: String,
    override val message: String,
    cause: Throwable? = null,
) : RuntimeException(message, cause) {
    override fun toString(): String = "${javaClass.name}: $code: $message"
}
