//! Filing settled threads in volumes, so that old mail costs nothing at a start, in memory or at a commit.
//!
//! A volume is written first. Only when the home has it do its threads leave the bus, and their own files go.

use crate::app::prelude::*;
use crate::domain::bus::Thread;
use crate::domain::merge::Stage;
use crate::domain::secrets;
use crate::home::change::FileChange;
use crate::home::letter::{self, Letters};
use crate::home::volume;

/// How many settled threads stay on the bus, and how many more are worth a volume.
const KEPT: usize = 300;
const WORTH: usize = 100;

/// The most in one volume. Only a backlog, as after an upgrade, fills one.
const MOST: usize = 2000;

#[derive(Default)]
pub struct Filing {
    /// The bus's serial at which to look again.
    next_look: usize,
    is_rendering: bool,
    /// What is in a volume that is on its way to the home.
    written: Vec<Filed>,
    /// Those that hold a secret, or are too large. Each keeps its own files.
    unfit: BTreeSet<ThreadId>,
}

struct Filed {
    /// As it was on the bus.
    thread: Thread,
    files: Vec<PathBuf>,
}

#[derive(Default)]
struct Volume {
    text: String,
    threads: Vec<Filed>,
    unfit: Vec<ThreadId>,
}

pub(super) fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let (bus, filing) = (&cx.records.bus, &cx.state.mail);
    if filing.is_rendering || !filing.written.is_empty() || bus.serial() < filing.next_look {
        return None;
    }
    // The queue goes by who sent these, and how.
    let unmerged =
        cx.records.hand_ins.iter().rev().take(KEPT).filter(|hand_in| hand_in.stage != Stage::Merged);
    let notices: BTreeSet<_> =
        unmerged.filter_map(|hand_in| Some(&bus.post(hand_in.notice.as_ref()?)?.message.thread)).collect();
    let fit = bus
        .fit_to_file(KEPT)
        .into_iter()
        .filter(|it| !filing.unfit.contains(it.id()) && !notices.contains(it.id()));
    let threads: Vec<_> = fit.take(MOST).collect();
    if threads.len() < WORTH {
        // Looking costs more the more is unsettled.
        cx.state.mail.next_look = bus.serial() + (WORTH / 4).max(bus.threads().len() / 50);
        return None;
    }
    let (threads, home) = (threads.into_iter().cloned().collect(), cx.paths.home.clone());
    cx.state.mail.is_rendering = true;
    cx.work_or(move || render(&home, threads), write, |cx| cx.state.mail.next_look = usize::MAX);
    None
}

/// Takes each text from its file, which may have been edited since. Blocks.
fn render(home: &Path, threads: Vec<Thread>) -> Volume {
    let (letters, mut volume) = (Letters::list(home), Volume::default());
    for thread in threads {
        let mut read = thread.clone();
        if read.fill(|message| letters.fill(message)) > 0 {
            continue;
        }
        let text = volume::render(&read);
        if text.len() > volume::LIMIT || secrets::find(&text).is_some() {
            volume.unfit.push(thread.id().clone());
        } else if volume.text.len() + text.len() <= volume::LIMIT {
            let files =
                thread.messages().filter_map(|message| letters.file(&message.id)?.strip_prefix(home).ok());
            let files = files.map(Path::to_owned).collect();
            volume.text += &text;
            volume.threads.push(Filed { thread, files });
        }
    }
    volume
}

fn write(Volume { text, threads, unfit }: Volume, cx: &mut Context) {
    let filing = &mut cx.state.mail;
    filing.is_rendering = false;
    filing.unfit.extend(unfit);
    match threads.iter().map(|filed| filed.thread.updated()).max() {
        Some(latest) => {
            cx.records.change(FileChange::Write {
                path: Path::new(letter::ARCHIVE).join(volume::name(latest, &text)),
                text,
            });
            filing.written = threads;
        }
        None => filing.next_look = cx.records.bus.serial() + WORTH,
    }
}

pub(super) fn on_event(cx: &mut Context, event: &AppEvent) {
    if !matches!(event, AppEvent::Saved { in_home: true }) {
        return;
    }
    let mut filed = std::mem::take(&mut cx.state.mail.written);
    filed.retain(|Filed { thread, .. }| cx.records.bus.thread(thread.id()) == Some(thread));
    if !filed.is_empty() {
        cx.record(Fact::Filed { threads: filed.iter().map(|it| it.thread.id().clone()).collect() });
        for path in filed.into_iter().flat_map(|it| it.files) {
            cx.records.change(FileChange::Remove { path });
        }
    }
}
