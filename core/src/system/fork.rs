//! Notices a fork without a system call, and keeps state that a child must not share.
//!
//! Nothing here takes a lock: a child would inherit it locked.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::sync::AtomicPtr;

#[cfg(unix)]
pub(crate) use unix::{generation, is_current};

/// Never 0. These systems have no fork.
#[cfg(not(unix))]
#[inline]
pub(crate) fn generation() -> u64 {
    1
}

#[cfg(not(unix))]
#[inline]
pub(crate) fn is_current(_generation: u64) -> bool {
    true
}

#[cfg(unix)]
mod unix {
    use std::ptr;
    use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
    use std::sync::atomic::{AtomicPtr, AtomicU64};

    /// Always 0, so that the first call takes the same path as the first in a child.
    static UNSET: AtomicU64 = AtomicU64::new(0);

    /// Points to the generation, which every fork sets to 0.
    static MARK: AtomicPtr<AtomicU64> = AtomicPtr::new(ptr::from_ref(&UNSET).cast_mut());

    /// Inherited, so a child numbers itself above all its ancestors.
    static LAST_GENERATION: AtomicU64 = AtomicU64::new(0);

    #[inline]
    fn mark() -> &'static AtomicU64 {
        // SAFETY: it points to a static or to memory that is never freed.
        unsafe { &*MARK.load(Acquire) }
    }

    /// A number that differs between this process and each of its ancestors. Never 0.
    #[inline]
    pub(crate) fn generation() -> u64 {
        match mark().load(Relaxed) {
            0 => begin_generation(),
            generation => generation,
        }
    }

    /// Whether a number from [`generation`] is this process's. It costs one branch less.
    #[inline]
    pub(crate) fn is_current(generation: u64) -> bool {
        mark().load(Relaxed) == generation
    }

    #[cold]
    fn begin_generation() -> u64 {
        if ptr::eq(mark(), &UNSET) {
            watch_for_forks();
        }
        let fresh = LAST_GENERATION.fetch_add(1, AcqRel) + 1;
        mark().compare_exchange(0, fresh, AcqRel, Acquire).err().unwrap_or(fresh)
    }

    /// Threads that race here each add a handler and a page, which is harmless.
    fn watch_for_forks() {
        static PLAIN: AtomicU64 = AtomicU64::new(0);
        extern "C" fn in_child() {
            mark().store(0, Release);
        }
        crate::system::library::keep_loaded();
        // SAFETY: the handler only stores to an atomic, which is safe in a forked child.
        let has_handler = unsafe { libc::pthread_atfork(None, None, Some(in_child)) } == 0;
        let page = page_wiped_on_fork();
        assert!(has_handler || page.is_some(), "the system has no memory to watch for forks");
        let watched = page.unwrap_or(ptr::from_ref(&PLAIN).cast_mut());
        let _ = MARK.compare_exchange(ptr::from_ref(&UNSET).cast_mut(), watched, AcqRel, Acquire);
    }

    /// Also catches a raw `clone` or `_Fork`, which run no handlers.
    #[cfg(target_os = "linux")]
    fn page_wiped_on_fork() -> Option<*mut AtomicU64> {
        let size = size_of::<AtomicU64>();
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new and ours alone. It is zeroed and aligned, as an atomic needs.
        unsafe {
            let page = libc::mmap(ptr::null_mut(), size, access, kind, -1, 0);
            if page == libc::MAP_FAILED {
                return None;
            }
            if libc::madvise(page, size, libc::MADV_WIPEONFORK) != 0 {
                libc::munmap(page, size);
                return None;
            }
            Some(page.cast())
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn page_wiped_on_fork() -> Option<*mut AtomicU64> {
        None
    }
}

/// A value that each process makes anew. An inherited one is never dropped: its locks may be
/// held by threads that the child does not have, and its lease is the parent's.
pub struct PerProcess<T> {
    current: AtomicPtr<Slot<T>>,
    owns: PhantomData<T>,
}

struct Slot<T> {
    generation: u64,
    value: T,
}

impl<T: Send + Sync> PerProcess<T> {
    /// The value of this process.
    pub fn new(value: T) -> Self {
        let slot = Box::new(Slot { generation: generation(), value });
        Self { current: AtomicPtr::new(Box::into_raw(slot)), owns: PhantomData }
    }

    /// The value as a child finds it, whose generation is never `u64::MAX`.
    #[cfg(all(test, loom))]
    pub(super) fn inherited(value: T) -> Self {
        let slot = Box::new(Slot { generation: u64::MAX, value });
        Self { current: AtomicPtr::new(Box::into_raw(slot)), owns: PhantomData }
    }

    /// This process's value, unless it is a child that has yet to make one.
    #[inline(always)]
    pub fn current(&self) -> Option<&T> {
        // SAFETY: a published slot lives at least as long as `self`.
        let slot = unsafe { &*self.current.load(Acquire) };
        is_current(slot.generation).then_some(&slot.value)
    }

    /// This process's value. A child makes it with `in_child`, from the inherited one.
    #[inline]
    pub fn get(&self, in_child: impl FnOnce(&T) -> T) -> &T {
        let current = self.current.load(Acquire);
        // SAFETY: a published slot lives at least as long as `self`.
        let slot = unsafe { &*current };
        if is_current(slot.generation) { &slot.value } else { self.replace(current, in_child) }
    }

    #[cold]
    fn replace(&self, inherited: *mut Slot<T>, in_child: impl FnOnce(&T) -> T) -> &T {
        // SAFETY: an inherited slot is never freed.
        let value = in_child(unsafe { &(*inherited).value });
        let fresh = Box::into_raw(Box::new(Slot { generation: generation(), value }));
        let winner = self.current.compare_exchange(inherited, fresh, AcqRel, Acquire).err();
        if winner.is_some() {
            // SAFETY: `fresh` came from a box just above, and was never published.
            drop(unsafe { Box::from_raw(fresh) });
        }
        // SAFETY: either is now the published slot, which lives as long as `self`.
        unsafe { &(*winner.unwrap_or(fresh)).value }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        // SAFETY: the slot came from a box, and `&mut self` shows that no borrow of it is left.
        let slot = unsafe { Box::from_raw(self.current.load(Acquire)) };
        if slot.generation != generation() {
            std::mem::forget(slot);
        }
    }
}
