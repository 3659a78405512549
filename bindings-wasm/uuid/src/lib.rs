//! The small module behind `snowmint/uuid`.

#[path = "../../src/uuid.rs"]
mod uuid;

/// The usual allocator would be most of the module. Only wasm-bindgen's table of exceptions
/// allocates, once, and only if the runtime has no randomness.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: lol_alloc::LeakingPageAllocator = lol_alloc::LeakingPageAllocator;
