//! The runs that a node has yet to hear are cancelled. Each is an empty file, so that a restart does not forget it.

use std::fs;
use std::path::PathBuf;

use crate::app::prelude::*;
use crate::os::files;
use crate::wire::node::ToNode;

fn folder(cx: &Context) -> PathBuf {
    cx.paths.state.join("cancels")
}

pub fn add(cx: &mut Context, node: &str, run: &str) {
    let peer = cx.state.tasks.nodes.peer(node);
    if peer.cancels.insert(run.to_owned()) {
        peer.say(&ToNode::Cancel { run: run.to_owned() });
        let path = folder(cx).join(node).join(run);
        cx.report("cancels", files::store(&path, b""));
    }
}

pub fn done(cx: &mut Context, node: &str, run: &str) {
    if cx.state.tasks.nodes.peer(node).cancels.remove(run) {
        // One that stays is only said once more.
        let _ = fs::remove_file(folder(cx).join(node).join(run));
    }
}

pub fn load(cx: &mut Context) {
    let names = |folder: PathBuf| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.'))
    };
    for node in names(folder(cx)) {
        let runs = names(folder(cx).join(&node));
        cx.state.tasks.nodes.peer(&node).cancels.extend(runs);
    }
}
