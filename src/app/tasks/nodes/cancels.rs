//! The runs that a node has yet to hear are cancelled. Each is an empty file, so that a restart does not forget it.

use std::fs;

use crate::app::prelude::*;
use crate::os::blocking::{self, Allowed};
use crate::os::files;
use crate::wire::node::ToNode;

fn folder(cx: &Context) -> PathBuf {
    cx.paths.state.join("cancels")
}

pub fn add(cx: &mut Context, node: &NodeName, run: &RunId) {
    let _io = blocking::allow(Allowed::Prerequisite);
    let peer = cx.state.tasks.nodes.peer(node);
    if peer.cancels.insert(run.clone()) {
        peer.say(&ToNode::Cancel { run: run.clone() });
        let path = folder(cx).join(node).join(run);
        cx.report("cancels", files::store(&path, b""));
    }
}

pub fn done(cx: &mut Context, node: &NodeName, run: &RunId) {
    let _io = blocking::allow(Allowed::Prerequisite);
    if cx.state.tasks.nodes.peer(node).cancels.remove(run) {
        // If the file stays, the cancel is only sent once more.
        let _ = fs::remove_file(folder(cx).join(node).join(run));
    }
}

pub fn load(cx: &mut Context) {
    let names = |folder: PathBuf| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.'))
    };
    for node in names(folder(cx)).map(NodeName::new) {
        let runs = names(folder(cx).join(&node)).map(RunId::new);
        cx.state.tasks.nodes.peer(&node).cancels.extend(runs);
    }
}
