//! Keeps file and process I/O off the server's loop, where it would hold up every key.
//!
//! On Linux a debug build logs each such call as an error, and the end-to-end rig fails the test that caused it.

use std::cell::Cell;

thread_local!(static IS_ON_LOOP: Cell<bool> = const { Cell::new(false) });

/// All the I/O that the loop may do. Looking at a file's metadata is not counted.
pub enum Allowed {
    /// A few lines are added to a local file.
    Log,
    /// A small file of settings has changed, or has patterns to match, and the next call must already go by it.
    Settings,
    /// The gate's file, an approval, a run's cancel or the ssh agent's link must be in place before the next step.
    Prerequisite,
    /// A keeper or a node's link is started, and is not waited for.
    Helper,
    /// The project, the state folder or the socket has gone, and nothing else can go on.
    Repair,
}

/// Puts the thread back as it was, when it is dropped.
pub struct Scope(bool);

impl Drop for Scope {
    fn drop(&mut self) {
        IS_ON_LOOP.set(self.0);
    }
}

/// Marks the rest of the block as a turn of the loop.
pub fn forbid() -> Scope {
    Scope(IS_ON_LOOP.replace(true))
}

pub fn allow(_: Allowed) -> Scope {
    Scope(IS_ON_LOOP.replace(false))
}

/// Functions with the names of the C library's, which the linker takes in their place.
#[cfg(all(debug_assertions, target_os = "linux", target_env = "gnu", not(fuzzing)))]
#[allow(
    unsafe_code,
    reason = "each passes its arguments on unchanged, and the one that it reads is a C string"
)]
mod watched {
    use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

    type Text = *const c_char;
    type Any = *const c_void;

    fn tell(call: &str, path: &CStr) {
        let path = path.to_string_lossy();
        // The time zone is read again every few minutes.
        let is_zone = path.contains("zoneinfo") || path == "/etc/localtime";
        let is_metadata = call == "readlink" && !path.starts_with("/proc/");
        if super::IS_ON_LOOP.get() && !is_zone && !is_metadata {
            let _log = super::allow(super::Allowed::Log);
            tracing::error!("I/O on the loop: {call} {path}");
        }
    }

    macro_rules! watch {
        ($($name:ident($($arg:ident: $kind:ty),*) -> $result:ty, $path:ident;)*) => {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($arg: $kind),*) -> $result {
                type Real = unsafe extern "C" fn($($kind),*) -> $result;
                static REAL: std::sync::LazyLock<Real> = std::sync::LazyLock::new(|| unsafe {
                    let name = concat!(stringify!($name), "\0").as_ptr().cast();
                    std::mem::transmute::<*mut c_void, Real>(libc::dlsym(libc::RTLD_NEXT, name))
                });
                tell(stringify!($name), unsafe { CStr::from_ptr($path) });
                unsafe { REAL($($arg),*) }
            }
        )*};
    }

    watch! {
        open64(path: Text, flags: c_int, mode: c_uint) -> c_int, path;
        opendir(path: Text) -> Any, path;
        readlink(path: Text, buffer: Any, size: usize) -> isize, path;
        rename(from: Text, to: Text) -> c_int, to;
        unlink(path: Text) -> c_int, path;
        posix_spawnp(pid: Any, path: Text, actions: Any, terms: Any, argv: Any, env: Any) -> c_int, path;
    }
}
