//! Constants that are evaluated at the start of the program, with the mutant that is on.

use core::cell::UnsafeCell;
use core::mem::{align_of, size_of};
use core::ops::Index;
use core::sync::atomic::Ordering::Relaxed;

/// A larger value could overflow the stack, since a function with switches holds several of it.
const LARGEST_VALUE: usize = 16 << 10;

extern "C" {
    fn malloc(size: usize) -> *mut u8;
}

/// Stands for a constant. Indexing it with `()` reads the value.
pub struct Constant<T> {
    value: UnsafeCell<Option<T>>,
    evaluate: fn() -> T,
}

// SAFETY: the value is written only before `main`, and any thread may use the value of a constant.
unsafe impl<T> Sync for Constant<T> {}

impl<T> Constant<T> {
    /// Makes a constant that `evaluate` computes. It does not compile for a large type.
    pub const fn new(evaluate: fn() -> T) -> Self {
        assert!(size_of::<T>() <= LARGEST_VALUE);
        Self { value: UnsafeCell::new(None), evaluate }
    }

    #[cold]
    fn initialise(&self) -> &T {
        let unfinished = &crate::header().unfinished_constants;
        unfinished.fetch_add(1, Relaxed);
        let value = (self.evaluate)();
        unfinished.fetch_sub(1, Relaxed);
        // SAFETY: there is no value yet that anything could refer to.
        unsafe { (*self.value.get()).insert(value) }
    }
}

impl<T> Index<()> for Constant<T> {
    type Output = T;

    fn index(&self, _: ()) -> &T {
        // SAFETY: a value that is there never changes.
        match unsafe { &*self.value.get() } {
            Some(value) => value,
            None => self.initialise(),
        }
    }
}

/// Keeps a value for as long as the program runs, as `&` does in a constant.
pub fn keep<T>(value: T) -> &'static T {
    // SAFETY: the memory has room for the value at any alignment, and is never freed.
    unsafe {
        let memory = malloc(size_of::<T>() + align_of::<T>());
        let place = memory.add(memory.align_offset(align_of::<T>())).cast::<T>();
        place.write(value);
        &*place
    }
}

/// Has a [`Constant`] evaluated before `main`, since the compiler evaluates a constant that nothing uses too.
#[macro_export]
macro_rules! evaluate_at_start {
    ($constant:ident) => {
        #[used]
        #[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
        #[cfg_attr(windows, link_section = ".CRT$XCU")]
        #[cfg_attr(not(any(target_vendor = "apple", windows)), link_section = ".init_array")]
        static POLYMUT_EVALUATE: extern "C" fn() = {
            extern "C" fn polymut_evaluate() {
                let _ = &$constant[()];
            }
            polymut_evaluate
        };
    };
}
