//! Log lines that wait until this thread holds none of our locks.
//!
//! The logger is the program's code. It may be slow, use a device, or fork.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use log::Level;

struct Line {
    level: Level,
    target: &'static str,
    text: String,
}

// Neither has a destructor, so both work in an exit hook.
thread_local! {
    static DEFERRALS: Cell<usize> = const { Cell::new(0) };
    static KEPT: ManuallyDrop<RefCell<Vec<Line>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Like `log::log!`, with the level's bare name: `note!(Warn, "..")`.
macro_rules! note {
    ($level:ident, $($text:tt)*) => {
        $crate::logging::write(log::Level::$level, module_path!(), format_args!($($text)*))
    };
}
pub(crate) use note;

pub(crate) fn write(level: Level, target: &'static str, text: fmt::Arguments<'_>) {
    if DEFERRALS.get() == 0 {
        log::log!(target: target, level, "{text}");
    } else if level <= log::max_level() {
        let text = text.to_string();
        KEPT.with(|kept| {
            kept.borrow_mut().push(Line {
                level,
                target,
                text,
            });
        });
    }
}

/// Keeps this thread's lines back until the last such guard is dropped. Make it before the lock
/// is taken, so that it is dropped after.
pub(crate) struct Deferral(PhantomData<*const ()>);

impl Deferral {
    pub(crate) fn new() -> Self {
        DEFERRALS.set(DEFERRALS.get() + 1);
        Self(PhantomData)
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        DEFERRALS.set(DEFERRALS.get() - 1);
        if DEFERRALS.get() == 0 {
            for line in KEPT.with(|kept| kept.take()) {
                log::log!(target: line.target, line.level, "{}", line.text);
            }
        }
    }
}
