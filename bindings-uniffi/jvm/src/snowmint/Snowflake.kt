package snowmint

import snowmint.internal.Callback
import snowmint.internal.Id
import snowmint.internal.Minter
import snowmint.internal.SnowflakeOptions
import snowmint.internal.UserClock
import snowmint.internal.UserLeaser
import snowmint.internal.blocking
import snowmint.internal.boundary
import snowmint.internal.newBatch
import snowmint.internal.toPublic
import java.util.function.LongSupplier
import snowmint.internal.Snowflake as NativeSnowflake

/** A generator of strictly increasing IDs, never negative. Open one, and let threads share it. */
public class Snowflake private constructor(
    private val native: NativeSnowflake,
    private val callbacks: List<Callback<*>>,
) : AutoCloseable {
    private val plain = Minter(Minter.SNOWFLAKE, native, native.address())
    private val inShard = Minter(Minter.IN_SHARD, native, native.address())

    /** The layout of this generator's IDs. */
    public val layout: Layout by lazy { Layout(boundary { native.layout() }.spec) }

    /** Mints one ID. Waits if the tick is full, or for one attempt to lease if there is no span. */
    public fun next(): Long {
        val id = plain.nextInTick()
        return if (id >= 0) id else plain.next()
    }

    /** Mints one ID as decimal text, the form for JSON. */
    public fun nextString(): String = next().toString()

    /** Mints one ID, or gives null where [next] would wait. */
    public fun tryNext(): Long? {
        var id = plain.nextInTick()
        if (id < 0) id = plain.nextWithoutWaiting()
        // Boxed in one place only, so that the JIT can do without the box.
        return if (id < 0) null else id
    }

    /** Mints [count] increasing IDs, at most 10,000,000. */
    public fun batch(count: Int): LongArray = newBatch(count).also(::fill)

    /** Overwrites [ids] with increasing IDs. After an exception, discard them all. */
    public fun fill(ids: LongArray): Unit = plain.fill(ids)

    /**
     * As [next], with [shard] in the ID's lowest bits. A layout that has a shard, such as
     * `worker=8,sequence=8,shard=6`, mints only through the calls that end in `InShard`.
     */
    public fun nextInShard(shard: Long): Long = inShard.next(shard)

    /** As [tryNext], in [shard]. */
    public fun tryNextInShard(shard: Long): Long? = inShard.tryNext(shard)

    /** As [batch], with every ID in [shard]. */
    public fun batchInShard(shard: Long, count: Int): LongArray =
        newBatch(count).also { fillInShard(shard, it) }

    /** As [fill], with every ID in [shard]. */
    public fun fillInShard(shard: Long, ids: LongArray): Unit = inShard.fill(ids, shard)

    /** Takes an ID apart with this generator's [layout]. */
    public fun decode(id: Long): Decoded = layout.decoder.decode(id)

    /** Takes an ID in text apart with this generator's [layout]. */
    public fun decode(id: String): Decoded = layout.decoder.decode(id)

    /** Takes an ID in big-endian bytes apart with this generator's [layout]. */
    public fun decode(id: ByteArray): Decoded = layout.decoder.decode(id)

    /** The generator's health and counters. */
    public fun stats(): Stats = boundary { native.stats() }.toPublic()

    /** Ends minting in every thread, and waits up to 5 s for the lease's release. */
    override fun close() {
        blocking { native.end() }
        callbacks.forEach { it.letGo() }
    }

    /** The options of a generator. [open] checks them. */
    public class Builder {
        private var options = SnowflakeOptions()
        private var clock: LongSupplier? = null

        /** The shape of the IDs: a preset or a spec string. */
        public fun layout(spec: String): Builder = set(options.copy(layout = spec))

        /** The shape of the IDs. */
        public fun layout(layout: Layout): Builder = layout(layout.toString())

        /** The pool within the store (`default`). IDs are unique within one pool only. */
        public fun namespace(name: String): Builder = set(options.copy(namespace = name))

        /** The workers that may be leased, such as `0-31,40`. By default, all. */
        public fun workers(workers: String): Builder = set(options.copy(workers = workers))

        /** In place of [workers]: those of one datacenter. */
        public fun datacenter(number: Long): Builder = set(options.copy(datacenter = number))

        /** The greatest existing ID. Opening fails unless new IDs are above it. */
        public fun afterId(id: Long): Builder = set(options.copy(afterId = Id.Number(id)))

        /** The greatest existing ID, in 8 big-endian bytes. */
        public fun afterId(id: ByteArray): Builder =
            set(options.copy(afterId = Id.Bytes(id.copyOf())))

        /** The longest span to ask for: by default 3 s of files, and 5 minutes of other leasers. */
        public fun leaseTtlMs(ms: Long): Builder = set(options.copy(leaseTtlMs = ms))

        /** Leases to the layout's end. The worker comes back only by a close or an operator. */
        public fun permanent(on: Boolean): Builder = set(options.copy(permanent = on))

        /** How long to wait for a free worker (30,000). */
        public fun acquireTimeoutMs(ms: Long): Builder = set(options.copy(acquireTimeoutMs = ms))

        /** Leases on first use. Until then the generator owns no thread, descriptor or claim. */
        public fun lazy(on: Boolean): Builder = set(options.copy(lazy = on))

        /** The greatest step back of the clock that is absorbed (5). */
        public fun maxClockStepMs(ms: Long): Builder = set(options.copy(maxClockStepMs = ms))

        /** How far the clock may be from the store's (10,000). 0 turns the check off. */
        public fun maxClockSkewMs(ms: Long): Builder = set(options.copy(maxClockSkewMs = ms))

        /** How far IDs may run ahead of the clock (0), so that a burst need not wait. */
        public fun maxAheadMs(ms: Long): Builder = set(options.copy(maxAheadMs = ms))

        /** Starts a quiet tick at a random sequence, so that `id % shards` is even at low rates. */
        public fun randomSequenceStart(on: Boolean): Builder =
            set(options.copy(randomSequenceStart = on))

        /** The secret of an `http://` or `https://` leaser. */
        public fun token(secret: String): Builder = set(options.copy(token = secret))

        /** The source of Unix milliseconds, for tests. Any thread may call it. */
        public fun clock(unixMs: LongSupplier): Builder = apply { clock = unixMs }

        /** Unless [lazy], waits for a lease from `local`, `file:///dir`, `fixed:7` or a URL. */
        public fun open(leaser: String): Snowflake = open(null) { NativeSnowflake(leaser, it) }

        /** Unless [lazy], waits for a lease from a leaser of your own. */
        public fun open(leaser: Leaser): Snowflake {
            val callback = UserLeaser(leaser)
            return open(callback) { NativeSnowflake.withLeaser(callback, it) }
        }

        private fun open(
            leaser: UserLeaser?,
            create: (SnowflakeOptions) -> NativeSnowflake,
        ): Snowflake {
            val clock = clock?.let(::UserClock)
            val native = blocking { create(options.copy(clock = clock)) }
            return Snowflake(native, listOfNotNull(leaser, clock))
        }

        private fun set(changed: SnowflakeOptions) = apply { options = changed }
    }

    public companion object {
        /** The default options, on a worker from `local`, `file:///dir`, `fixed:7` or a URL. */
        @JvmStatic
        public fun open(leaser: String): Snowflake = builder().open(leaser)

        /** The default options, on a worker from a leaser of your own. */
        @JvmStatic
        public fun open(leaser: Leaser): Snowflake = builder().open(leaser)

        /** The options, to be set before [Builder.open]. */
        @JvmStatic
        public fun builder(): Builder = Builder()
    }
}
