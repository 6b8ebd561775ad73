//! Fleet on a node. `fleet node-link` is the far end of a home's link, and keeps nothing: it may end at any moment.
//!
//! Each run is a pane of the node's own bare fleet, in which a `minder` runs the runner and writes the run's log.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Mutex;
use std::thread;

use super::call_proxy::locked;
use super::follow::{self, Follower, Line};
use super::link::read_line;
use super::log::{self, RunFolder};
use super::supervisor;
use crate::domain::acceptance::Report;
use crate::domain::prelude::*;
use crate::domain::{RunId, Size};
use crate::exec::checks;
use crate::git::pack;
use crate::home::paths::{self, FleetPaths};
use crate::os::{channel, files};
use crate::panes::Environment;
use crate::wire::Identity;
use crate::wire::link::Link;
use crate::wire::node::{Bytes, Event, FromNode, Order, Posting, ToNode, VERSION, Word};

/// How often the home is told that the link lives. It takes four missed beats for a break.
const BEAT: Duration = Duration::from_secs(5);

/// Sends lines home, with no other between them.
pub(super) fn say(messages: impl IntoIterator<Item = FromNode>) -> io::Result<()> {
    let mut home = io::stdout().lock();
    messages.into_iter().try_for_each(|message| home.write_all(&channel::line(&message)?))?;
    home.flush()
}

/// Sends home the commits that a run has made, if it has made any.
pub(super) fn send_code(run: &RunId, folder: &RunFolder) -> io::Result<()> {
    let Ok(Posting { order: Order { base, .. }, worktree }) = folder.read_order() else { return Ok(()) };
    let Some(worktree) = folder.worktree(&worktree).ok().filter(|worktree| worktree.join(".git").exists())
    else {
        return Ok(());
    };
    let (tip, bytes) = match pack::make(&worktree, "HEAD", std::slice::from_ref(&base)) {
        Ok((tip, _)) if tip.commit == base => return Ok(()),
        Ok((tip, bytes)) => (Ok(tip), bytes),
        Err(refusal) => (Err(refusal), Vec::new()),
    };
    say(Bytes::parts(&bytes).map(FromNode::Part).chain([FromNode::Code { run: run.to_owned(), tip }]))
}

/// The folder in which a run worked.
fn workplace(folder: &RunFolder) -> Result<PathBuf> {
    let Posting { order, worktree } = folder.read_order()?;
    let place = folder.worktree(&worktree)?.join(order.inside);
    place.canonicalize().map_err(|error| files::refusal("open", &place, &error))
}

struct Outpost {
    /// The project of the node's fleet for this home.
    folder: PathBuf,
    lines: HashMap<RunId, Arc<Mutex<Line>>>,
    /// The runs that wait for their code.
    needy: HashMap<RunId, (Box<Posting>, Size)>,
    pack: Vec<u8>,
}

/// Serves one home until its link ends. `name` tells this home's folder from any other's.
pub fn serve(name: &str) -> Result<()> {
    log::check_name(name)?;
    let folder = paths::state_root().join("nodes").join(name);
    files::private_folder(&folder)?;
    let folder = folder.canonicalize().map_err(|error| files::refusal("open", &folder, &error))?;
    // A login script may have printed something that does not end its line.
    let _ = io::stdout().write_all(b"\n");
    let _ = say([FromNode::Hello { protocol: VERSION, fleet: env!("CARGO_PKG_VERSION").to_owned() }]);
    thread::spawn(|| {
        thread::sleep(BEAT);
        while say([FromNode::Beat]).is_ok() {
            thread::sleep(BEAT);
        }
        std::process::exit(0)
    });
    let mut outpost = Outpost { folder, lines: HashMap::new(), needy: HashMap::new(), pack: Vec::new() };
    while let Some(line) = read_line(&mut io::stdin().lock()) {
        outpost.obey(serde_json::from_slice(&line).map_err(|error| {
            refusal!("the home's message cannot be read: {error}", "run `fleet node install`")
        })?)?;
    }
    Ok(())
}

impl Outpost {
    fn obey(&mut self, message: ToNode) -> Result<()> {
        let store = RunFolder::store(&self.folder);
        match message {
            ToNode::Follow { run, posting, offset, size } => {
                let is_new = !RunFolder::of(&self.folder, &run)?.is_claimed();
                let have = if is_new { pack::stored(&store) } else { Vec::new() };
                self.lines.insert(run.clone(), Arc::new(Mutex::new(Line::Held(vec![Word::Size(size)]))));
                match posting {
                    Some(posting) if is_new && !have.contains(&posting.order.base) => {
                        self.needy.insert(run.clone(), (posting, size));
                        let _ = say([FromNode::Need { run, have }]);
                    }
                    posting => self.follow(run, posting, offset, size)?,
                }
            }
            ToNode::Part(bytes) => self.pack.extend(bytes.0),
            ToNode::Code { run, tip } => {
                let stored = pack::store(&store, &tip, &std::mem::take(&mut self.pack));
                let Some((posting, size)) = self.needy.remove(&run) else { return Ok(()) };
                match stored {
                    Ok(()) => self.follow(run, Some(posting), 0, size)?,
                    Err(refusal) => drop(say([FromNode::Event { run, event: Event::Failed(refusal) }])),
                }
            }
            ToNode::Tell { run, word } => {
                if let Some(line) = self.lines.get(&run) {
                    locked(line).tell(word);
                }
            }
            ToNode::Check { run, serial, mut request } => {
                let folder = RunFolder::of(&self.folder, &run)?;
                let mut env = Environment::inherit(&supervisor::paths(&folder)).variables();
                env.append(&mut request.env);
                request.env = env;
                thread::spawn(move || {
                    let report = match workplace(&folder) {
                        Ok(place) => checks::run(&request, &place),
                        Err(refusal) => Report::unchecked(&request.checks, &refusal.message),
                    };
                    send_code(&run, &folder)?;
                    say([FromNode::Checked { run, serial, report }])
                });
            }
            ToNode::Cancel { run } => {
                self.needy.remove(&run);
                self.cancel(&run)?;
                send_code(&run, &RunFolder::of(&self.folder, &run)?).ok();
                let _ = say([FromNode::Cancelled { run }]);
            }
        }
        Ok(())
    }

    fn follow(&self, run: RunId, posting: Option<Box<Posting>>, offset: u64, size: Size) -> Result<()> {
        let folder = RunFolder::of(&self.folder, &run)?;
        if let Some(line) = self.lines.get(&run).cloned() {
            thread::spawn(move || Follower { run, folder, line, offset }.follow(posting, size));
        }
        Ok(())
    }

    /// Ends a run, or sees to it that it never starts.
    fn cancel(&self, run: &RunId) -> Result<()> {
        let folder = RunFolder::of(&self.folder, run)?;
        if folder.claim().map_err(|error| files::refusal("write in", &folder.0, &error))? {
            return folder
                .append(&Event::Failed(refusal!("it was cancelled", "`fleet task retry` runs it anew")));
        }
        if supervisor::paths(&folder).is_running() {
            let mut link = Link::start(&FleetPaths::of(self.folder.clone()))?;
            // Refused only if the pane has closed by itself meanwhile.
            let _ = link.call(&Identity::default(), "close_pane", json!({"name": follow::pane_name(run)}));
        }
        Ok(())
    }
}
