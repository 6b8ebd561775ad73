//! One attached terminal: its keys in, and its frames out.

use std::io;
use std::os::fd::OwnedFd;
use std::task::{self, Poll};
use std::time::Instant;

use ratatui::layout::Rect;

use super::scene::Scene;
use super::socket::ConnectionId;
use crate::app::{Context, contain};
use crate::domain::Size;
use crate::domain::prelude::*;
use crate::domain::windows::PaneId;
use crate::os::stream::Stream;
use crate::os::tty;
use crate::term::HostColors;
use crate::term::emulator::{Damage, Drawn};
use crate::term::input::{Decoder, Input, Reply};
use crate::term::outer::{self, ColorDepth, Frame, Pacer, Painter};
use crate::ui::{Intent, Ui, View, World};
use crate::wire::{Attach, Leave};

/// How many frames after a key skip the pacing. An echo may come in a few pieces.
const ECHOES: u8 = 3;

/// How long a whole frame waits for a pane that is in the middle of a synchronised update.
const SYNC_PATIENCE: Duration = Duration::from_millis(100);

/// How long a whole frame may be put off for the sake of echoes.
const ECHO_PRECEDENCE: Duration = Duration::from_millis(50);

/// How long the server waits for a leaving terminal's last answers. The client is left to wait for later ones.
const PARTING: Duration = Duration::from_millis(700);

/// The most that may wait for a terminal that has stopped reading. Frames never pile up; bells and copies might.
const BACKLOG: usize = 8 << 20;

pub struct Client {
    pub connection: ConnectionId,
    pub hello: Attach,
    pub ui: Ui,
    pub colors: HostColors,
    /// When it first attached, before any restart.
    pub since: Timestamp,
    /// Its terminal's window has the focus, as far as is known.
    pub watched: bool,
    tty: Stream,
    size: Size,
    ascii: bool,
    decoder: Decoder,
    /// When half a sequence is to be taken for keys.
    decode_at: Option<Instant>,
    frame: Frame,
    painter: Painter,
    pacer: Pacer,
    /// Written to the terminal in order, as it makes room.
    outgoing: Vec<u8>,
    /// Set while the layout is out of date.
    unarranged: bool,
    /// Since when the whole frame has been out of date.
    stale: Option<Instant>,
    /// Of the last whole frame.
    outline: Vec<(Option<PaneId>, Rect)>,
    damage: BTreeMap<PaneId, Damage>,
    /// Since the last whole frame.
    drawn: BTreeMap<PaneId, Drawn>,
    /// The pane that was typed in, or none for fleet's own keys; and how many frames may still be hurried.
    echo: (Option<PaneId>, u8),
    /// When a shown age next changes.
    tick: Option<Timestamp>,
    leaving: Option<(Leave, Instant)>,
}

fn screen_for(hello: &Attach, view: View) -> Ui {
    let ui = Ui::new(view, hello.hud, hello.read_only);
    if hello.need.is_some() { ui.for_phone() } else { ui }
}

impl Client {
    pub fn new(
        connection: ConnectionId,
        hello: Attach,
        fd: OwnedFd,
        view: View,
        since: Timestamp,
    ) -> io::Result<Self> {
        let size = tty::size(&fd);
        Ok(Self {
            connection,
            ui: screen_for(&hello, view),
            colors: HostColors::default(),
            since,
            watched: true,
            tty: Stream::new(fd)?,
            size,
            ascii: outer::is_ascii(&|name| hello.env.get(name).cloned()),
            decoder: Decoder::default(),
            decode_at: None,
            // The first draw gives it its size.
            frame: Frame::new(Size { cols: 1, rows: 1 }),
            painter: Painter::new(ColorDepth::detect(&|name| hello.env.get(name).cloned())),
            pacer: Pacer::default(),
            outgoing: if hello.again { outer::REJOIN } else { outer::ENTER }.to_vec(),
            unarranged: true,
            stale: Some(Instant::now()),
            outline: Vec::new(),
            damage: BTreeMap::new(),
            drawn: BTreeMap::new(),
            echo: (None, 0),
            tick: None,
            leaving: None,
            hello,
        })
    }

    /// Runs `work` on the UI. A panic there costs this client its open dialogs, and nothing else.
    pub fn with_ui(
        &mut self,
        scene: &Scene,
        cx: &Context,
        work: impl FnOnce(&mut Ui, &World) -> Vec<Intent>,
    ) -> Vec<Intent> {
        let world = self.world(scene, cx);
        let intents = contain(|| Ok(work(&mut self.ui, &world)));
        if intents.is_err() {
            self.reset_ui();
        }
        if self.ui.take_dirty() {
            self.invalidate();
        }
        intents.unwrap_or_default()
    }

    /// The fleet as this client sees it. A phone's holds only the need that it came for.
    fn world<'a>(&self, scene: &'a Scene, cx: &'a Context) -> World<'a> {
        let world = scene.world(cx, self.colors, self.ascii);
        let Some(id) = &self.hello.need else { return world };
        World {
            needs: world.needs.iter().find(|need| need.id == *id).map_or(&[], std::slice::from_ref),
            ..world
        }
    }

    fn reset_ui(&mut self) {
        self.ui = screen_for(&self.hello, View::default());
        self.unarranged = true;
    }

    /// Has the whole frame drawn again.
    pub fn invalidate(&mut self) {
        self.unarranged = true;
        self.stale.get_or_insert_with(Instant::now);
    }

    /// Has every cell sent again, since the terminal may hold anything.
    pub fn repaint(&mut self, prefs_depth: Option<ColorDepth>) {
        self.size = tty::size(&self.tty);
        self.painter.set_depth(
            prefs_depth.unwrap_or_else(|| ColorDepth::detect(&|name| self.hello.env.get(name).cloned())),
        );
        self.painter.invalidate();
        self.outline.clear();
        self.invalidate();
    }

    /// Brings the layout up to date. None if it already was.
    pub fn arrange(&mut self, scene: &Scene, cx: &Context) -> Option<Vec<Intent>> {
        if self.tick.take_if(|tick| *tick <= cx.now).is_some() {
            self.invalidate();
        }
        let size = self.size;
        let intents = self.unarranged.then(|| self.with_ui(scene, cx, |ui, world| ui.arrange(size, world)));
        self.unarranged = false;
        intents
    }

    pub fn damage(&mut self, pane: PaneId, damage: &Damage) {
        if self.ui.shown().any(|(shown, _)| shown == pane) {
            self.damage.entry(pane).or_default().merge(damage);
        } else if self.ui.peeks_at(pane) {
            self.invalidate();
        }
    }

    /// Hurries the frames that show the effect of a key in `pane`, or else in fleet's own screen.
    pub fn expect_echo(&mut self, pane: Option<PaneId>) {
        self.echo = (pane, if pane.is_some() { ECHOES } else { 1 });
    }

    /// Draws the cursor's row again, which sends nothing, so that the code and the cells are in the processor's cache
    /// when the echo comes.
    pub fn rehearse_echo(&mut self, scene: &Scene, cx: &Context) {
        let Some(pane) = self.echo.0.and_then(|pane| cx.panes.get(pane)) else { return };
        if self.stale.is_some() || !self.damage.is_empty() || self.is_leaving() {
            return;
        }
        let (world, row) = (self.world(scene, cx), Damage::of_row(pane.terminal.cursor_position().1));
        let drawn = contain(|| {
            self.ui.draw_rows(pane.id, &row, &world, &mut self.frame);
            self.painter.paint(&mut self.frame, &mut self.outgoing);
            Ok(())
        });
        if drawn.is_err() {
            self.reset_ui();
        }
    }

    pub fn awaits_echo(&self, pane: PaneId) -> bool {
        matches!(self.echo, (Some(typed_in), 1..) if typed_in == pane)
    }

    /// Reads keys. None means that the terminal has hung up.
    pub fn poll_input(&mut self, task: &mut task::Context, buffer: &mut [u8]) -> Poll<Option<Vec<Input>>> {
        let count = task::ready!(self.tty.poll_read(task, buffer));
        let inputs = self.decoder.feed(&buffer[..count]);
        self.decode_at = self.decoder.patience().map(|patience| Instant::now() + patience);
        Poll::Ready((count > 0).then_some(inputs))
    }

    /// The keys of a sequence whose rest has not come in time, such as a lone Esc.
    pub fn overdue_input(&mut self, now: Instant) -> Vec<Input> {
        self.decode_at.take_if(|due| *due <= now).map(|_| self.decoder.flush()).unwrap_or_default()
    }

    /// Takes in the terminal's answer to a question, and says whether its colours changed.
    pub fn replied(&mut self, reply: Reply) -> bool {
        let before = self.colors;
        match reply {
            Reply::Status => self.pacer.answered(Instant::now()),
            Reply::Foreground(color) => self.colors.foreground = Some(color),
            Reply::Background(color) => self.colors.background = Some(color),
        }
        before != self.colors
    }

    /// Sends bytes between frames.
    pub fn send(&mut self, bytes: &[u8]) {
        if self.outgoing.len() < BACKLOG && self.leaving.is_none() {
            self.outgoing.extend_from_slice(bytes);
        }
    }

    /// Writes what waits. Ready when the last of it has just gone, so that a frame may follow.
    pub fn poll_output(&mut self, task: &mut task::Context) -> Poll<()> {
        if self.outgoing.is_empty() {
            return Poll::Pending;
        }
        while !self.outgoing.is_empty() {
            let written = task::ready!(self.tty.poll_write(task, &self.outgoing));
            self.outgoing.drain(..written);
        }
        Poll::Ready(())
    }

    /// Sends a frame if one is due and allowed. Returns when to try again, if only time is in the way.
    pub fn paint(&mut self, scene: &Scene, cx: &Context, now: Instant) -> Option<Instant> {
        let is_whole = |pane: &PaneId| cx.panes.get(*pane).is_none_or(|pane| !pane.terminal.synchronizing());
        if self.leaving.is_some()
            || self.unarranged
            || (self.stale.is_none() && !self.damage.keys().any(is_whole))
        {
            return None;
        }
        self.flush();
        if !self.outgoing.is_empty() {
            return None;
        }
        if let Some(due) = self.stale.map(|since| since + SYNC_PATIENCE).filter(|due| now < *due)
            && !self.ui.shown().all(|(pane, _)| is_whole(&pane))
        {
            return Some(due);
        }
        let (typed_in, hurried) = self.echo;
        let urgent = hurried > 0
            && typed_in
                .map_or(self.stale.is_some(), |pane| self.damage.contains_key(&pane) && is_whole(&pane));
        if !self.pacer.may_paint(now, urgent) {
            return self.pacer.deadline();
        }
        self.echo.1 -= u8::from(urgent);

        let is_put_off = |since: &mut Instant| {
            urgent
                && typed_in.is_some()
                && now < *since + ECHO_PRECEDENCE
                && self.outline == self.ui.outline()
        };
        let is_all = self.stale.take_if(|since| !is_put_off(since)).is_some();
        let world = self.world(scene, cx);
        let drawn = contain(|| {
            if is_all {
                self.outline = self.ui.outline();
                self.damage.retain(|pane, _| !is_whole(pane));
                self.drawn.clear();
                self.ui.draw(&world, &mut self.frame);
                self.tick = self.ui.next_tick(&world);
            } else {
                // An echo goes alone, and is not held up by the other panes' rows.
                let is_due =
                    |pane: &PaneId, _: &mut Damage| is_whole(pane) && (!urgent || typed_in == Some(*pane));
                for (pane, mut damage) in self.damage.extract_if(.., is_due) {
                    let Some(shown) = cx.panes.get(pane) else { continue };
                    self.drawn.entry(pane).or_default().sift(&shown.terminal, &mut damage);
                    self.ui.draw_rows(pane, &damage, &world, &mut self.frame);
                }
            }
            self.painter.paint(&mut self.frame, &mut self.outgoing);
            Ok(())
        });
        if drawn.is_err() {
            self.reset_ui();
        }
        self.pacer.painted(now, &mut self.outgoing);
        self.flush();
        (self.stale.is_some() || self.damage.keys().any(is_whole))
            .then(|| self.pacer.deadline().unwrap_or(now))
    }

    fn flush(&mut self) {
        if !self.outgoing.is_empty() {
            let written = self.tty.write_now(&self.outgoing);
            self.outgoing.drain(..written);
        }
    }

    /// When something is next due, other than a frame.
    pub fn deadlines(&self) -> (Option<Instant>, Option<Timestamp>) {
        (self.decode_at.into_iter().chain(self.leaving.as_ref().map(|(_, due)| *due)).min(), self.tick)
    }

    /// Stops drawing, and begins to part.
    pub fn leave(&mut self, why: Leave) {
        self.leaving.get_or_insert((why, Instant::now() + PARTING));
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving.is_some()
    }

    /// Why it leaves, once its terminal has nothing more to say.
    pub fn parted(&self, now: Instant) -> Option<Leave> {
        let (why, due) = self.leaving.as_ref()?;
        (now >= *due || (self.outgoing.is_empty() && !self.owes_answer(now))).then(|| why.clone())
    }

    /// Whether its terminal has yet to answer a ping.
    pub fn owes_answer(&self, now: Instant) -> bool {
        self.pacer.expects_answer(now)
    }

    /// Gives back the terminal of a client that was killed before it could.
    pub fn abandon(mut self) {
        // One that tired of waiting for this server has done it, and another program may have the terminal now.
        if !self.is_leaving() {
            self.outgoing.extend_from_slice(outer::LEAVE);
            self.flush();
            tty::cook(&self.tty);
        }
    }
}
