package snowmint.internal

import snowmint.SnowmintException
import java.util.function.LongSupplier
import snowmint.internal.SnowmintException as NativeException

/** What a user's callback threw, while the core keeps it. */
internal class Thrown(val error: Throwable) : Origin

/**
 * A user's object, for the core to call. The garbage collector cannot see a cycle that passes
 * through native code, so a closed generator lets go of it.
 */
internal abstract class Callback<T : Any>(@Volatile private var target: T?) {
    fun letGo() {
        target = null
    }

    protected fun <R> call(action: (T) -> R): R {
        val target = target ?: throw NativeException.Foreign(null)
        try {
            return action(target)
        } catch (error: SnowmintException) {
            throw NativeException.Failure(error.code, error.message, Thrown(error))
        } catch (error: Throwable) {
            throw NativeException.Foreign(Thrown(error))
        }
    }
}

internal class UserClock(clock: LongSupplier) :
    Callback<LongSupplier>(clock),
    Clock {
    override fun nowMs(): Long = call { it.asLong }
}

internal class UserLeaser(leaser: snowmint.Leaser) :
    Callback<snowmint.Leaser>(leaser),
    Leaser {
    override fun acquire(request: LeaseRequest): Lease? = call {
        it.acquire(request.toPublic())?.toNative()
    }

    override fun renew(lease: Lease, request: LeaseRequest): Lease? = call {
        it.renew(lease.toPublic(), request.toPublic())?.toNative()
    }

    override fun release(lease: Lease, lastUsedMs: Long): Unit = call {
        it.release(lease.toPublic(), lastUsedMs)
    }
}

internal object SystemLogger : Logger {
    override fun log(isError: Boolean, message: String) {
        val level = if (isError) System.Logger.Level.ERROR else System.Logger.Level.WARNING
        System.getLogger("snowmint").log(level, message)
    }
}

private fun snowmint.Lease.toNative() = Lease(worker, notBeforeMs, notAfterMs, token)

private fun Lease.toPublic() = snowmint.Lease(worker, notBeforeMs, notAfterMs, token)
