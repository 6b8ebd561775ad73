//! The text of an agent's pane, kept while it sleeps.

use std::sync::LazyLock;

use crate::app::prelude::*;
use crate::os::files;

/// The texts that have yet to reach their files, or could not.
#[derive(Default)]
pub struct Unwritten(BTreeMap<PathBuf, Arc<LazyLock<String, Reading>>>);

type Reading = Box<dyn FnOnce() -> String + Send>;

fn path(cx: &Context, prefix: &Prefix) -> PathBuf {
    cx.paths.state.join("agents").join(cx.records.roster.stem(prefix).short()).join("last-screen.txt")
}

pub fn keep(cx: &mut Context, prefix: &Prefix, read: impl FnOnce() -> String + Send + 'static) {
    let (path, text) = (path(cx, prefix), Arc::new(LazyLock::new(Box::new(read) as Reading)));
    cx.state.sleep.screens.0.insert(path.clone(), Arc::clone(&text));
    cx.work(
        move || (files::store(&path, text.as_bytes()), text),
        |(kept, written), cx| {
            cx.state.sleep.screens.0.retain(|_, text| kept.is_err() || !Arc::ptr_eq(text, &written));
            cx.report("last-screen", kept);
        },
    );
}

/// The job, for a worker, of reading it.
pub fn last_screen(cx: &Context, prefix: &Prefix) -> impl FnOnce() -> String + Send + use<> {
    let path = path(cx, prefix);
    let unwritten = cx.state.sleep.screens.0.get(&path).cloned();
    move || {
        unwritten.map_or_else(|| std::fs::read_to_string(path).unwrap_or_default(), |text| (**text).clone())
    }
}
