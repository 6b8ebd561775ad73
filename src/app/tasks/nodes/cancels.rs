//! The runs that a node has yet to hear are cancelled. Each is a file, so that a restart does not forget it.
//! It holds the id of the run's job, if that has one.

use std::fs;

use super::peer::PeerId;
use crate::app::prelude::*;
use crate::app::tasks::engines;
use crate::os::blocking::{self, Allowed};
use crate::os::files;
use crate::wire::node::ToNode;

fn folder(cx: &Context) -> PathBuf {
    cx.paths.state.join("cancels")
}

pub fn add(cx: &mut Context, id: &PeerId, run: &RunId, job: Option<&JobId>) {
    let _io = blocking::allow(Allowed::Prerequisite);
    let peer = cx.state.tasks.nodes.peer(id);
    if peer.cancels.insert(run.clone()) {
        peer.say(&ToNode::Cancel { run: run.clone() });
        let path = folder(cx).join(&id.node).join(run);
        cx.report("cancels", files::store(&path, cell(job).as_bytes()));
    }
}

/// Forgets a cancel. Returns whether one was pending.
pub fn done(cx: &mut Context, id: &PeerId, run: &RunId) -> bool {
    let _io = blocking::allow(Allowed::Prerequisite);
    let was_due = cx.state.tasks.nodes.peer(id).cancels.remove(run);
    if was_due {
        // If the file stays, the cancel is only sent once more.
        let _ = fs::remove_file(folder(cx).join(&id.node).join(run));
    }
    was_due
}

pub fn load(cx: &mut Context) {
    for folder in files::children(&folder(cx)) {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        for file in files::children(&folder).iter().filter(|file| !name(file).starts_with('.')) {
            let (node, run) = (NodeName::new(name(&folder)), RunId::new(name(file)));
            let job = fs::read_to_string(file).ok().filter(|id| !id.is_empty()).map(JobId::new);
            if job.is_some() {
                engines::want(cx, &node, &run, job.as_ref());
            }
            cx.state.tasks.nodes.peer(&PeerId { node, job_of: job.map(|_| run.clone()) }).cancels.insert(run);
        }
    }
}
