//! Noticing changes to the few files that the server acts on. Documents have a watcher of their own.

use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecursiveMode};

use super::event::{Event, Events};
use crate::app::Files;
use crate::domain::prelude::*;
use crate::home::paths::{self, FleetPaths};
use crate::home::{drops, letter};
use crate::os::watch::Watches;
use crate::storage::history;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watched {
    Home,
    /// The folders of the channel, other than fleet's own files there.
    Drops,
    /// Those of the feature with this name.
    Files(&'static str),
    Prefs,
    Socket,
    /// The lock, which goes if the state folder does.
    State,
    Branch,
    Neighbours,
    Documents,
}

pub struct Watch {
    watcher: Watches,
    /// Each with the inode and birth of what is watched for it.
    folders: Vec<(PathBuf, Option<(u64, SystemTime)>)>,
}

impl Watch {
    pub fn start(paths: &FleetPaths, events: &Events) -> Self {
        let config = paths::config_folder();
        let [inbox, outbox] = [letter::INBOX, letter::OUTBOX].map(|folder| paths.home.join(folder));
        let git = crate::git::worktree::own_folder(&paths.project).ok();
        // With reftable, `HEAD` never changes.
        let tables = git.iter().map(|git| git.join("reftable")).find(|folder| folder.is_dir());
        let of_features = || {
            Files::all().flat_map(|(name, files)| {
                files.paths.iter().map(move |path| (Watched::Files(name), paths.home.join(path)))
            })
        };
        let mut subjects = vec![
            (Watched::Home, paths.home.clone()),
            (Watched::Home, paths.project.join(crate::domain::ownership::FILE)),
            (Watched::Drops, inbox.clone()),
            (Watched::Drops, outbox.clone()),
            (Watched::Prefs, config.clone()),
            (Watched::Socket, paths.socket.clone()),
            (Watched::State, paths.lock()),
            (Watched::Neighbours, super::neighbours::signal_file(paths)),
        ];
        subjects.extend(of_features());
        subjects.extend(git.is_none().then(|| (Watched::Branch, paths.project.join(".git"))));
        let heads =
            git.iter().map(|git| git.join("HEAD")).chain(tables.iter().map(|it| it.join("tables.list")));
        subjects.extend(heads.map(|head| (Watched::Branch, head)));
        let folders = [
            paths.project.clone(),
            paths.project.join(".git"),
            paths.home.clone(),
            paths.home.join(crate::home::ladder::FOLDER),
            paths.home.join(".git"),
            paths.lock(),
            inbox,
            outbox,
            config.join("themes"),
            config,
            paths.socket_folder().to_owned(),
        ];

        let (events, home_repo) = (events.clone(), paths.home.join(".git"));
        let watcher = Watches::new(notify::Config::default(), move |event: notify::Result<notify::Event>| {
            crate::os::threads::step_back();
            let event = event.ok().filter(|event| !event.need_rescan());
            if let Some(EventKind::Access(access)) = event.as_ref().map(|event| event.kind)
                && access != AccessKind::Close(AccessMode::Write)
            {
                return;
            }
            for (watched, subject) in &subjects {
                let concerns = |path: &PathBuf| {
                    (path.starts_with(subject) || subject.starts_with(path))
                        && path
                            .strip_prefix(&home_repo)
                            .ok()
                            .is_none_or(|name| history::GIT_MARKS.iter().any(|mark| name == *mark))
                        && (*watched != Watched::Drops
                            || subject.starts_with(path)
                            || drops::is_candidate(path))
                };
                if event.as_ref().is_none_or(|event| event.paths.iter().any(concerns)) {
                    events.send(Event::Changed(*watched));
                }
            }
        });
        let folders = folders
            .into_iter()
            .chain(of_features().map(|(_, path)| path))
            .chain(git)
            .chain(tables)
            .map(|folder| (folder, None))
            .collect();
        let mut watch = Self { watcher, folders };
        watch.renew();
        watch
    }

    /// Watches each folder, or while it does not exist the nearest above it.
    pub fn renew(&mut self) {
        for (folder, watched) in &mut self.folders {
            let Some(nearest) = folder.ancestors().find(|above: &&Path| above.exists()) else { continue };
            let identity = nearest.metadata().and_then(|found| Ok((found.ino(), found.created()?))).ok();
            // Watching waits for another thread, so it is not done twice.
            if identity.is_none() || identity != *watched {
                // One that has just gone is an event of its own, after which this is called again.
                *watched =
                    self.watcher.add(nearest, RecursiveMode::NonRecursive).then_some(identity).flatten();
            }
        }
    }
}
