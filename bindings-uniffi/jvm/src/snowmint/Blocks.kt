package snowmint

import snowmint.internal.BlocksOptions
import snowmint.internal.Minter
import snowmint.internal.blocking
import snowmint.internal.newBatch
import snowmint.internal.Blocks as NativeBlocks

/**
 * Small dense numbers from a named counter in a store. There may be gaps, but never a repeat.
 * Threads may share one.
 */
public class Blocks private constructor(private val native: NativeBlocks) : AutoCloseable {
    private val minter = Minter(Minter.BLOCKS, native, native.address())

    /** The next number. With none in hand it waits for one attempt to fetch a block. */
    public fun next(): Long = minter.next()

    /** The next number, or null where [next] would wait. It then starts the fetch. */
    public fun tryNext(): Long? = minter.tryNext()

    /** The next [count] numbers, at most 10,000,000. */
    public fun batch(count: Int): LongArray = newBatch(count).also(::fill)

    /** Overwrites [numbers] with increasing ones. After an exception, discard them all. */
    public fun fill(numbers: LongArray): Unit = minter.fill(numbers)

    /** Gives up the numbers in hand, which become a gap. */
    override fun close(): Unit = blocking { native.end() }

    /** The options of a counter. [open] checks them. */
    public class Builder {
        private var options = BlocksOptions()

        /** How many numbers one write reserves (1,000). With 1, nothing is fetched ahead. */
        public fun blockSize(size: Long): Builder = set(options.copy(blockSize = size))

        /** The counter's first number (1). A counter remembers it, and refuses another. */
        public fun start(number: Long): Builder = set(options.copy(start = number))

        /** The distance between numbers (1). A counter remembers it, and refuses another. */
        public fun step(distance: Long): Builder = set(options.copy(step = distance))

        /** The group of counters within the store (`default`). */
        public fun namespace(name: String): Builder = set(options.copy(namespace = name))

        /** How long a fetch may contend with other processes for the counter (30,000). */
        public fun acquireTimeoutMs(ms: Long): Builder = set(options.copy(acquireTimeoutMs = ms))

        /** Touches the store on first use, and not in [open]. */
        public fun lazy(on: Boolean): Builder = set(options.copy(lazy = on))

        /** The secret of the nodes, if the store is an `http://` or `https://` URL. */
        public fun token(secret: String): Builder = set(options.copy(token = secret))

        /** The counter [name] of `local`, `file:///dir`, a store's URL or a node's. */
        public fun open(store: String, name: String): Blocks =
            Blocks(blocking { NativeBlocks(store, name, options) })

        /** The counter [name] over stores that take turns. One that is down is skipped. */
        public fun open(stores: List<String>, name: String): Blocks =
            Blocks(blocking { NativeBlocks.several(stores, name, options) })

        private fun set(changed: BlocksOptions) = apply { options = changed }
    }

    public companion object {
        /** The counter [name] of `local`, `file:///dir` or a store's URL, with default options. */
        @JvmStatic
        public fun open(store: String, name: String): Blocks = builder().open(store, name)

        /** The counter [name] over several stores, with default options. */
        @JvmStatic
        public fun open(stores: List<String>, name: String): Blocks = builder().open(stores, name)

        /** The options, to be set before [Builder.open]. */
        @JvmStatic
        public fun builder(): Builder = Builder()
    }
}
