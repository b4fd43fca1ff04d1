//! Survives the SIGBUS that reading a mapping raises when its file has shrunk or become unreadable.
//!
//! The handler maps zeros over the rest of the mapping and marks it as faulted, and the read goes on.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

const PAGE: usize = 4096;

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// A live mapping, in a table that the signal handler can read without a lock.
pub(super) struct WatchSlot {
    claimed: AtomicBool,
    start: AtomicUsize,
    end: AtomicUsize,
    pub faulted: AtomicBool,
}

/// Fewer than the kernel's default limit on mappings. Files beyond them are read instead.
static SLOTS: [WatchSlot; 32_768] = [const {
    WatchSlot {
        claimed: AtomicBool::new(false),
        start: AtomicUsize::new(0),
        end: AtomicUsize::new(0),
        faulted: AtomicBool::new(false),
    }
}; _];

static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

impl WatchSlot {
    pub fn claim() -> Option<&'static Self> {
        SLOTS.iter().find(|slot| !slot.claimed.load(SeqCst) && !slot.claimed.swap(true, SeqCst))
    }

    pub fn watch(&self, map: &[u8]) {
        self.faulted.store(false, SeqCst);
        self.start.store(map.as_ptr_range().start.addr(), SeqCst);
        self.end.store(map.as_ptr_range().end.addr(), SeqCst);
    }

    pub fn release(&self) {
        self.end.store(0, SeqCst);
        self.claimed.store(false, SeqCst);
    }

    /// The end of the mapping, if it holds `address`.
    fn end_around(&self, address: usize) -> Option<usize> {
        let end = self.end.load(SeqCst);
        let inside = (self.start.load(SeqCst)..end).contains(&address);
        // Another thread may have reused the slot between the two loads.
        (inside && self.end.load(SeqCst) == end).then_some(end)
    }
}

/// Makes an input that shrinks while it is mapped an error, where it would kill the process.
///
/// This installs a process-wide handler, which passes any other SIGBUS to the one it replaces.
pub fn handle_sigbus() {
    PREVIOUS_ACTION.get_or_init(install_handler);
}

fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the SA_SIGINFO signature.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_sigbus as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_sigbus(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let (address, is_fault) = unsafe { ((*info).si_addr().addr(), (*info).si_code > 0) };
    if is_fault && fill_with_zeros(address) {
        return;
    }
    let previous =
        PREVIOUS_ACTION.get().map(|it| (it.sa_sigaction, it.sa_flags & libc::SA_SIGINFO));
    // SAFETY: the previous handler came from the kernel, and its flags give its signature.
    unsafe {
        match previous {
            Some((libc::SIG_IGN, _)) if !is_fault => {}
            None | Some((libc::SIG_DFL | libc::SIG_IGN, _)) => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
                return;
            }
            Some((handler, 0)) => transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
            Some((handler, _)) => transmute::<usize, Handler>(handler)(signal, info, context),
        }
    }
    // Rust's own handler restores the default action and counts on the fault to recur. A signal that
    // was sent does not recur, and must not leave the process without this handler.
    if !is_fault {
        install_handler();
    }
}

/// Returns whether `address` lies in one of our mappings, and can now be read.
fn fill_with_zeros(address: usize) -> bool {
    let around = SLOTS.iter().find_map(|slot| Some((slot, slot.end_around(address)?)));
    let Some((slot, end)) = around else { return false };
    slot.faulted.store(true, SeqCst);
    let page = address & !(PAGE - 1);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the range lies in a mapping of ours, which the faulting thread keeps alive, and stays
    // readable. `mmap` is a bare system call on Linux, so a handler may make it.
    unsafe { libc::mmap(page as _, end - page, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
}
