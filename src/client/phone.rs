//! `fleet phone`: the needs of every running fleet. It draws their list, and lends the terminal to a need's server
//! while that one is being settled.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{env, thread};

use signal_hook::consts::{SIGCONT, SIGWINCH};
use signal_hook::low_level::pipe;

use super::{ENDINGS, Options};
use crate::app::Verb;
use crate::app::control::ListNeeds;
use crate::domain::prelude::*;
use crate::home::paths::{self, FleetPaths};
use crate::os::tty::{self, RawTerminal};
use crate::term::HostColors;
use crate::term::input::{Decoder, Input, Reply};
use crate::term::outer::{self, ColorDepth, Frame, Painter};
use crate::ui::Prefs;
use crate::ui::phone::{Choice, Fleet, NeedList};
use crate::wire::Identity;
use crate::wire::link::Link;

/// How long one fleet may keep the others' needs waiting.
const PATIENCE: Duration = Duration::from_secs(2);

/// How often the list is asked for again. No event tells that a fleet has started.
const PERIOD: Duration = Duration::from_secs(2);

/// What needs the operator in each running fleet.
pub fn survey() -> Value {
    let ask = |paths: &FleetPaths| {
        let mut link = Link::connect_within(paths, PATIENCE)?;
        let _ = link.socket().set_read_timeout(Some(PATIENCE));
        link.call(&Identity::default(), ListNeeds::NAME, Value::Null)
    };
    let describe = |paths: &FleetPaths| {
        let (needs, error) = match ask(paths) {
            Ok(mut answer) => (answer.result["needs"].take(), None),
            Err(refusal) => (json!([]), Some(refusal.message)),
        };
        json!({"name": paths.name(), "project": paths.project.to_string_lossy(), "error": error, "needs": needs})
    };
    let sites = FleetPaths::running();
    let fleets: Vec<Value> = thread::scope(|scope| {
        let asking: Vec<_> = sites.iter().map(|paths| scope.spawn(|| describe(paths))).collect();
        asking.into_iter().filter_map(|asked| asked.join().ok()).collect()
    });
    json!({"fleets": fleets})
}

fn fleets() -> Vec<Fleet> {
    Vec::deserialize(&survey()["fleets"]).unwrap_or_default()
}

struct Phone {
    list: NeedList,
    prefs: Prefs,
    colors: HostColors,
    /// A byte on the second wakes whoever waits on the first: there is a signal, or a survey.
    bell: (UnixStream, UnixStream),
    is_ending: Arc<AtomicBool>,
}

/// Shows the list, and each need that is picked from it, until the person leaves.
pub fn run(identity: &Identity) -> Result<()> {
    let failed = |error: io::Error| refusal!("cannot use this terminal: {error}", "try --json");
    let mut phone = Phone::new().map_err(failed)?;
    while let Choice::Open(project, need) = phone.choose().map_err(failed)? {
        let paths =
            FleetPaths::running().into_iter().find(|paths| paths.project.to_string_lossy() == project);
        let settle = |paths: FleetPaths| {
            let options = Options { need: Some(need), ..Options::default() };
            super::attach(&paths, Link::connect_within(&paths, PATIENCE)?, identity, options)
        };
        phone.list.fault = paths.map(settle).and_then(Result::err).map(|refusal| refusal.message);
    }
    Ok(())
}

impl Phone {
    fn new() -> io::Result<Self> {
        let (bell, is_ending) = (UnixStream::pair()?, Arc::default());
        bell.0.set_nonblocking(true)?;
        for signal in ENDINGS {
            signal_hook::flag::register(signal, Arc::clone(&is_ending))?;
        }
        for signal in ENDINGS.into_iter().chain([SIGWINCH, SIGCONT]) {
            pipe::register(signal, bell.1.try_clone()?)?;
        }
        // A fault in the file is a need of every fleet, and so is in the list.
        let prefs = Prefs::load(&paths::config_folder()).map(|version| version.value).unwrap_or_default();
        Ok(Self { list: NeedList::default(), prefs, colors: HostColors::default(), bell, is_ending })
    }

    /// Surveys the fleets again and again, for as long as the receiver lasts.
    fn keep_asking(&self) -> io::Result<mpsc::Receiver<Vec<Fleet>>> {
        let ((sender, surveys), mut bell) = (mpsc::channel(), self.bell.1.try_clone()?);
        thread::spawn(move || {
            thread::sleep(PERIOD);
            while sender.send(fleets()).is_ok() {
                let _ = bell.write(&[0]);
                thread::sleep(PERIOD);
            }
        });
        Ok(surveys)
    }

    fn choose(&mut self) -> io::Result<Choice> {
        if self.is_ending.load(Ordering::Relaxed) {
            return Ok(Choice::Quit);
        }
        let _terminal = RawTerminal::enter(outer::LEAVE)?;
        show(outer::ENTER)?;
        self.list.update(fleets());
        let surveys = self.keep_asking()?;
        let variable = |name: &str| env::var(name).ok();
        let ascii = self.prefs.ascii.unwrap_or_else(|| outer::is_ascii(&variable));
        let mut painter = Painter::new(self.prefs.colors.unwrap_or_else(|| ColorDepth::detect(&variable)));
        let (mut frame, mut decoder) = (Frame::new(tty::size(io::stdin())), Decoder::default());
        let mut buffer = [0; 1024];
        while !self.is_ending.load(Ordering::Relaxed) {
            let (size, mut bytes) = (tty::size(io::stdin()), Vec::new());
            let theme = self.prefs.theme_for(self.colors);
            self.list.draw(&mut frame, size, (&self.prefs, theme), ascii, Timestamp::now());
            painter.paint(&mut frame, &mut bytes);
            show(&bytes)?;

            let inputs = match tty::read_or_wake(&mut buffer, &self.bell.0, decoder.patience())? {
                Some(0) => break,
                Some(count) => decoder.feed(&buffer[..count]),
                None => decoder.flush(),
            };
            for input in inputs {
                match input {
                    Input::Reply(Reply::Background(color)) => self.colors.background = Some(color),
                    input if let Some(choice) = self.list.handle(input.clone(), size, &self.prefs) => {
                        return Ok(choice);
                    }
                    _ => {}
                }
            }
            // After the keys, which were meant for the list as it was drawn.
            let _ = self.bell.0.read(&mut buffer);
            surveys.try_iter().for_each(|fleets| self.list.update(fleets));
        }
        Ok(Choice::Quit)
    }
}

fn show(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
}
