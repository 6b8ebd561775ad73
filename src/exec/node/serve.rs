//! The far end of a home's link. It keeps nothing, so it may end at any moment.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::sync::Mutex;
use std::thread;

use super::call_proxy::locked;
use super::follow::{Follower, Line};
use super::log::{self, RunFolder};
use super::supervisor;
use super::uplink::Uplink;
use crate::domain::acceptance::Report;
use crate::domain::prelude::*;
use crate::domain::{RunId, Size};
use crate::exec::checks;
use crate::git::pack;
use crate::home::paths::{self, FleetPaths};
use crate::os::channel::LINE_LIMIT;
use crate::os::{files, process};
use crate::panes::Environment;
use crate::wire::Identity;
use crate::wire::link::{Link, retry};
use crate::wire::node::{Event, FromNode, Posting, ToNode, VERSION, Word};

/// How often the home is told that the link lives. It takes four missed beats for a break.
pub const BEAT: Duration = Duration::from_secs(5);

/// How long a cancelled run has to end before its commits are sent as they are.
const ENDING: Duration = Duration::from_secs(4);

/// What keeps a run's supervisor alive while links come and go.
pub trait Host: Send + Sync {
    /// Starts `fleet node-run` for a run, on a terminal.
    fn start(&self, run: &RunId, folder: &RunFolder, size: Size) -> Result<()>;
    /// Hangs that terminal up.
    fn end(&self, run: &RunId, folder: &RunFolder) -> Result<()>;
    /// The home has said this.
    fn hear(&self, _message: &ToNode) {}
}

/// On a machine of the user's, each run is a pane of a bare fleet there.
struct BareFleet;

impl BareFleet {
    fn call(run: &RunId, folder: &RunFolder, verb: &str, mut args: Value) -> Result<()> {
        let skipped = run.chars().count().saturating_sub(50);
        args["name"] = format!("run.{}", run.chars().skip(skipped).collect::<String>()).into();
        Link::start(&FleetPaths::of(folder.node().to_owned()))?
            .call(&Identity::default(), verb, args)
            .map(drop)
    }
}

impl Host for BareFleet {
    fn start(&self, run: &RunId, folder: &RunFolder, size: Size) -> Result<()> {
        let command = json!([process::own_path(), "node-run", folder.0]);
        Self::call(run, folder, "run_pane", json!({"size": size, "transient": true, "command": command}))
    }

    fn end(&self, run: &RunId, folder: &RunFolder) -> Result<()> {
        Self::call(run, folder, "close_pane", json!({}))
    }
}

/// `fleet node-link`: serves one home until its link ends. `name` tells this home's folder from any other's.
pub fn serve(name: &str) -> Result<()> {
    log::check_name(name)?;
    let folder = paths::state_root().join("nodes").join(name);
    files::private_folder(&folder)?;
    let folder = folder.canonicalize().map_err(|error| files::refusal("open", &folder, &error))?;
    // A login script may have printed something that does not end its line.
    let _ = io::stdout().write_all(b"\n");
    let home = Uplink::new(io::stdout());
    let session = Session::greet(folder, home.clone(), Arc::new(BareFleet));
    thread::spawn(move || {
        beat(&home);
        std::process::exit(0)
    });
    session.serve(io::stdin().lock())
}

/// Beats until the link has ended.
pub fn beat(home: &Uplink) {
    thread::sleep(BEAT);
    while home.say(&FromNode::Beat).is_ok() {
        thread::sleep(BEAT);
    }
}

/// One link, for as long as it lasts.
pub struct Session {
    /// Holds the runs of this home.
    folder: PathBuf,
    home: Arc<Uplink>,
    host: Arc<dyn Host>,
    lines: HashMap<RunId, Arc<Mutex<Line>>>,
    /// The runs that wait for their code.
    needy: HashMap<RunId, (Box<Posting>, Size)>,
    /// The parts that have come of the next pack, unless they could not be kept.
    pack: Option<Result<File>>,
}

impl Session {
    pub fn greet(folder: PathBuf, home: Arc<Uplink>, host: Arc<dyn Host>) -> Self {
        let _ = home.say(&FromNode::Hello { protocol: VERSION, fleet: env!("CARGO_PKG_VERSION").to_owned() });
        Self { folder, home, host, lines: HashMap::new(), needy: HashMap::new(), pack: None }
    }

    pub fn serve(mut self, mut input: impl BufRead) -> Result<()> {
        loop {
            let mut line = Vec::new();
            let read = input.by_ref().take(2 * LINE_LIMIT as u64).read_until(b'\n', &mut line);
            if read.is_err() || !line.ends_with(b"\n") {
                return Ok(());
            }
            let message = serde_json::from_slice(&line).map_err(|error| {
                refusal!("the home's message cannot be read: {error}", "run `fleet node install`")
            })?;
            self.host.hear(&message);
            self.obey(message)?;
        }
    }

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
                        let _ = self.home.say(&FromNode::Need { run, have });
                    }
                    posting => self.follow(run, posting, offset, size)?,
                }
            }
            ToNode::Part(bytes) => {
                self.pack = Some(self.take_pack().and_then(|mut pack| {
                    let written = pack.write_all(&bytes.0);
                    written.map(|()| pack).map_err(|error| files::refusal("write in", &self.folder, &error))
                }));
            }
            ToNode::Module { run, tip } => {
                pack::check_id(&tip.commit)?;
                let store = RunFolder::of(&self.folder, &run)?.modules().join(&tip.commit);
                if let Err(refusal) = self.take_pack().and_then(|pack| pack::store(&store, &tip, pack)) {
                    self.fail(run, refusal);
                }
            }
            ToNode::Code { run, tip } => {
                match self.take_pack().and_then(|pack| pack::store(&store, &tip, pack)) {
                    Ok(()) if let Some((posting, size)) = self.needy.remove(&run) => {
                        self.follow(run, Some(posting), 0, size)?
                    }
                    Ok(()) => {}
                    Err(refusal) => self.fail(run, refusal),
                }
            }
            ToNode::Tell { run, word } => {
                if let Some(line) = self.lines.get(&run) {
                    locked(line).tell(word);
                }
            }
            ToNode::Check { run, serial, mut request } => {
                let (folder, home) = (RunFolder::of(&self.folder, &run)?, self.home.clone());
                let mut env = Environment::inherit(&supervisor::paths(&folder)).variables();
                env.append(&mut request.env);
                request.env = env;
                thread::spawn(move || {
                    let report = match folder.workplace() {
                        Ok((_, place)) => checks::run(&request, &place),
                        Err(refusal) => Report::unchecked(&request.checks, &refusal.message),
                    };
                    home.send_code(&run, &folder)?;
                    home.say(&FromNode::Checked { run, serial, report })
                });
            }
            ToNode::Cancel { run } => self.cancel(run)?,
            ToNode::Beat | ToNode::Release => {}
        }
        Ok(())
    }

    fn take_pack(&mut self) -> Result<File> {
        self.pack.take().unwrap_or_else(|| pack::spool(&self.folder))
    }

    /// Gives up a run that waits for its code.
    fn fail(&mut self, run: RunId, refusal: Refusal) {
        if self.needy.remove(&run).is_some() {
            let _ = self.home.say(&FromNode::Event { run, event: Event::Failed(refusal) });
        }
    }

    fn follow(&self, run: RunId, posting: Option<Box<Posting>>, offset: u64, size: Size) -> Result<()> {
        let (folder, home, host) = (RunFolder::of(&self.folder, &run)?, self.home.clone(), self.host.clone());
        if let Some(line) = self.lines.get(&run).cloned() {
            thread::spawn(move || Follower { run, folder, home, line, offset }.follow(&*host, posting, size));
        }
        Ok(())
    }

    /// Ends a run, or sees to it that it never starts.
    fn cancel(&mut self, run: RunId) -> Result<()> {
        self.needy.remove(&run);
        let (folder, home) = (RunFolder::of(&self.folder, &run)?, self.home.clone());
        let paths = supervisor::paths(&folder);
        if folder.claim().map_err(|error| files::refusal("write in", &folder.0, &error))? {
            folder.append(&Event::Failed(refusal!("it was cancelled", "`fleet task retry` runs it anew")))?;
        } else if paths.is_running() {
            // Refused only if it has ended by itself meanwhile.
            let _ = self.host.end(&run, &folder);
        }
        thread::spawn(move || {
            retry(ENDING, || (!paths.is_running()).then_some(()));
            home.send_all(&run, &folder)?;
            let spent = folder.read::<Event>(&mut 0).iter().rev().find_map(Event::spent);
            home.say(&FromNode::Cancelled { run, spent })
        });
        Ok(())
    }
}
