//! Watching folders. The system's watches are few, and shared with editors; without one, a folder is polled.

use std::sync::OnceLock;

use notify::{Config, ErrorKind, Event, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};

use crate::domain::prelude::*;

/// How much one watch covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Folder,
    Tree,
}

impl Reach {
    /// On macOS a watch of a whole tree costs the same as that of one folder, and each new watch restarts all the others.
    pub const CHEAPEST: Self = if cfg!(target_os = "macos") { Self::Tree } else { Self::Folder };
}

const POLL: Duration = Duration::from_secs(2);

/// Why the first folder of this process that is polled could not be watched.
static SHORTAGE: OnceLock<String> = OnceLock::new();

type Handler = Arc<dyn Fn(notify::Result<Event>) + Send + Sync>;

pub struct Watches {
    native: notify::Result<RecommendedWatcher>,
    polled: Option<PollWatcher>,
    handler: Handler,
}

impl Watches {
    pub fn new(config: Config, handler: impl Fn(notify::Result<Event>) + Send + Sync + 'static) -> Self {
        let handler: Handler = Arc::new(handler);
        let own = handler.clone();
        Self { native: RecommendedWatcher::new(move |event| own(event), config), polled: None, handler }
    }

    /// False if the folder is gone, or cannot be read.
    pub fn add(&mut self, folder: &Path, mode: RecursiveMode) -> bool {
        let cause = match self.native.as_mut().map(|native| native.watch(folder, mode)) {
            Ok(Err(error)) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                "no watches are left".to_owned()
            }
            Ok(watched) => return watched.is_ok(),
            Err(error) => error.to_string(),
        };
        let _ = SHORTAGE.set(cause);
        if self.polled.is_none() {
            let handler = self.handler.clone();
            self.polled =
                PollWatcher::new(move |event| handler(event), Config::default().with_poll_interval(POLL))
                    .ok();
        }
        self.polled.as_mut().is_some_and(|polled| polled.watch(folder, mode).is_ok())
    }

    /// The watch of a deleted folder is gone already.
    pub fn remove(&mut self, folder: &Path) {
        if let Ok(native) = &mut self.native {
            let _ = native.unwatch(folder);
        }
        if let Some(polled) = &mut self.polled {
            let _ = polled.unwatch(folder);
        }
    }
}

/// Refuses once any folder has had to be polled.
pub fn check() -> Result<()> {
    let Some(cause) = SHORTAGE.get() else { return Ok(()) };
    Err(refusal!(
        "the system cannot watch all of fleet's folders ({cause}), so some are looked at every two seconds",
        "raise fs.inotify.max_user_watches and max_user_instances with sysctl, then run `fleet restart`"
    ))
}
