//! What each action does.

use super::copy::CopyMode;
use super::dialogs::{self, DocSearch, Needs};
use super::layout::{Divider, dock_widths};
use super::map::{self, MapView};
use super::panels::PANELS;
use super::prefs::CopyKey;
use super::prelude::*;
use super::{Intent, Ui, tile};
use crate::app::layout::{self, RunPane};
use crate::app::throttle;
use crate::domain::activity::Activity;
use crate::domain::windows::{Layout, Side, Splits};

/// The entry after `current`, or before it, going round.
fn beside<T: Copy + PartialEq>(all: &[T], current: T, forward: bool) -> Option<T> {
    let place = all.iter().position(|other| *other == current)?;
    Some(all[(place + if forward { 1 } else { all.len() - 1 }) % all.len()])
}

/// Whether a pane's past is in its agent's transcript, and not in its scrollback.
fn has_transcript(pane: &Pane, world: &World) -> bool {
    let has_talked =
        |agent: &Prefix| world.roster.get(agent).is_some_and(|agent| agent.conversation.is_some());
    pane.terminal.is_alternate()
        && pane.agent.as_ref().is_some_and(|it| has_talked(it) && world.usage.source(it).is_some())
}

fn shell(place: RunPane) -> Step {
    Call::of(place).followed().into()
}

impl Ui {
    pub(super) fn focused_pane<'a>(&self, world: &World<'a>) -> Option<&'a Pane> {
        world.panes.get(self.view.focused()?)
    }

    pub(super) fn perform(&mut self, action: Action, world: &World) {
        let step = match self.focused_pane(world) {
            Some(pane) => self.on_pane(action, pane, world),
            None => self.on_fleet(action, world),
        };
        if let Some(step) = step {
            self.take(step, None, world);
        }
    }

    /// The actions that need no pane.
    fn on_fleet(&mut self, action: Action, world: &World) -> Option<Step> {
        use Action::*;
        let (look, focused) = (self.look(world), self.focused_pane(world));
        Some(match action {
            Needs if world.needs.is_empty() => Step::Say("Nothing needs you".into()),
            Needs => Step::open(self::Needs::at(None)),
            NextNeedy => self.next_needy(world),
            Message => dialogs::write_to(focused.and_then(|pane| pane.agent.as_ref()), world),
            Recap => {
                let left = self.left_at.or(world.timeline.after(0).next().map(|first| first.at));
                let summary = left.and_then(|left| dialogs::away(left, world));
                summary.unwrap_or_else(|| Step::Say("No agent has done anything yet".into()))
            }
            Usage => Step::open(dialogs::UsageChart::default()),
            AddTask => super::tasks::add(world),
            AddGoal => dialogs::goal::add(world),
            OpenLoop => dialogs::goal::open_loop(),
            ReportIssue => dialogs::report_issue(),
            TakeClaim => dialogs::take_claim(""),
            SpawnAgent => dialogs::spawn_agent(world),
            DoJob => dialogs::job::start(),
            DropJob => dialogs::job::give_up(focused.and_then(|pane| pane.agent.as_ref()), world)
                .unwrap_or_else(|| Step::Say("This pane holds no job of `fleet do`".into())),
            Pause if world.paused => throttle::Unpause {}.into(),
            Pause => throttle::Pause {}.into(),
            StopTurns => throttle::StopTurns {}.into(),
            Promote => dialogs::roster::promote(focused),
            SearchDocs => Step::open(DocSearch::default()),
            Diagram => {
                self.take(map::survey(), None, world);
                Step::open(MapView::default())
            }
            Switch => dialogs::switcher(look),
            Fleets => dialogs::fleets(),
            Palette => dialogs::palette(look),
            Help => dialogs::help(),
            Themes => dialogs::themes(look),
            KillServer => dialogs::kill_server(world),
            Redraw => Step::Send(Intent::Redraw),
            Detach => Step::Send(Intent::Detach),
            NewWindow | ShellHere | SplitRight | SplitBelow => {
                shell(RunPane { new_window: true, ..RunPane::default() })
            }
            NextLayout | LayoutTile | LayoutTabs | LayoutMain => {
                let layout = match action {
                    LayoutTile => Layout::Tile,
                    LayoutTabs => Layout::Tabs,
                    LayoutMain => Layout::Main,
                    _ => beside(&[Layout::Tile, Layout::Main, Layout::Tabs], self.view.layout, true)?,
                };
                self.view.set_layout(layout);
                Step::Say(format!("Layout: {layout}"))
            }
            ToggleMouse => {
                self.pointer.is_toggled ^= true;
                Step::Say(
                    if self.wants_mouse(world) {
                        "Mouse on"
                    } else {
                        "Mouse off: your terminal selects text itself"
                    }
                    .into(),
                )
            }
            TogglePanels => return self.toggle_panels(world),
            Paste | ChooseBuffer if world.buffers.is_empty() => {
                Step::Say(format!("Nothing is copied yet; {} starts", world.prefs.chord(CopyMode)))
            }
            Paste => Step::Paste(world.buffers[0].clone()),
            ChooseBuffer => dialogs::buffers(look),
            SendPrefix => {
                self.plain_key(world.prefs.prefix, world);
                return None;
            }
            _ => {
                if let Some(place) = Action::NUMBERED.iter().position(|numbered| *numbered == action) {
                    let agent =
                        world.windows.agent_numbered(place + 1).and_then(|agent| world.roster.get(agent));
                    let step = world.windows.pane_numbered(place + 1).map(Step::Focus);
                    let step = step.or_else(|| Some(dialogs::go_to_agent(agent?, world)));
                    return Some(
                        step.unwrap_or_else(|| Step::Say(format!("There is no pane {}", place + 1))),
                    );
                }
                let panel = PANELS.iter().position(|panel| panel.action == action)?;
                if self.browser.take().is_none_or(|browser| browser.panel != panel || browser.is_casual) {
                    self.browse(panel, world);
                }
                return None;
            }
        })
    }

    fn on_pane(&mut self, action: Action, pane: &Pane, world: &World) -> Option<Step> {
        use Action::*;
        let (window, name) = (world.windows.window_of(pane.id)?, pane.name.clone());
        Some(match action {
            NextWindow | PreviousWindow if world.windows.all().len() > 1 => {
                let entries: Vec<_> =
                    world.windows.all().iter().filter_map(|window| self.view.entry(window)).collect();
                Step::Focus(beside(&entries, pane.id, action == NextWindow)?)
            }
            NextPane | PreviousPane | NextWindow | PreviousWindow => {
                return self.step_to(beside(
                    window.panes(),
                    pane.id,
                    matches!(action, NextPane | NextWindow),
                )?);
            }
            LastPane | LastWindow => {
                let wanted = self
                    .view
                    .earlier()
                    .find(|other| window.panes().contains(other) == (action == LastPane))
                    .or(self.view.earlier().next());
                return self.step_to(wanted?);
            }
            PaneLeft | PaneRight => {
                return self.look_toward(Side::Right, action == PaneRight, window.panes());
            }
            PaneUp | PaneDown => return self.look_toward(Side::Below, action == PaneDown, window.panes()),
            SplitRight | SplitBelow => {
                // The other layouts keep a split together only where it holds an agent.
                if pane.agent.is_none() || window.by_hand().is_some() {
                    self.view.set_layout(Layout::Tile);
                }
                self.view.set_zoom(false);
                let side = if action == SplitRight { Side::Right } else { Side::Below };
                shell(RunPane { beside: Some(name), side: Some(side), ..RunPane::default() })
            }
            ShellHere => shell(RunPane { with: Some(name), ..RunPane::default() }),
            RenamePane => dialogs::rename_pane(pane),
            RenameWindow => dialogs::rename_window(window),
            MovePane => dialogs::move_pane(pane, world),
            BreakPane => layout::MovePane { name, window: None }.into(),
            RerunPane => layout::RerunPane { name }.into(),
            KillPane => dialogs::close_pane(pane),
            KillWindow => dialogs::close_window(window, world),
            EditScrollback => Call::of(layout::EditScrollback { name }).followed().into(),
            SwapPrevious | SwapNext => {
                let other = world.panes.get(beside(window.panes(), pane.id, action == SwapNext)?)?;
                layout::SwapPanes { name, with: other.name.clone() }.into()
            }
            SynchronizePanes => {
                self.synchronized = self
                    .synchronized
                    .take()
                    .is_none_or(|other| other != window.name)
                    .then(|| window.name.clone());
                return None;
            }
            Zoom => {
                self.view.set_zoom(!self.view.is_zoomed());
                self.browser = None;
                return None;
            }
            EvenOut => {
                self.view.main_share = None;
                let is_uneven = window.by_hand().is_some() || window.units().len() < window.tiled().len();
                return is_uneven
                    .then(|| layout::DivideWindow { name: window.name.clone(), splits: None }.into());
            }
            ResizeLeft | ResizeRight | NudgeLeft | NudgeRight | ResizeUp | ResizeDown | NudgeUp
            | NudgeDown => {
                let side = if matches!(action, ResizeLeft | ResizeRight | NudgeLeft | NudgeRight) {
                    Side::Right
                } else {
                    Side::Below
                };
                let cells =
                    if matches!(action, NudgeLeft | NudgeRight | NudgeUp | NudgeDown) { 1 } else { 5 };
                let is_back = matches!(action, ResizeLeft | NudgeLeft | ResizeUp | NudgeUp);
                let (tile, dividers) = (self.geometry.tile_of(pane.id)?.outer, &self.geometry.dividers);
                let bounding =
                    |far| dividers.iter().find(|divider| divider.side == side && divider.bounds(tile, far));
                let divider = bounding(true).or_else(|| bounding(false))?.clone();
                self.move_divider(
                    &divider,
                    divider.at().saturating_add_signed(if is_back { -cells } else { cells }),
                    world,
                );
                return None;
            }
            CopyMode | ScrollBack
                if !self.read_only && has_transcript(pane, world) && !self.copying.contains_key(&pane.id) =>
            {
                Call::of(layout::ShowTranscript { name }).followed().into()
            }
            CopyMode | ScrollBack => {
                self.browser = None;
                let is_new = !self.copying.contains_key(&pane.id);
                let copy = self.copy_mode(pane)?;
                copy.is_casual = action == ScrollBack && (is_new || copy.is_casual);
                if action == ScrollBack {
                    copy.run(CopyKey::PageUp, &pane.terminal);
                }
                return None;
            }
            _ => return self.on_fleet(action, world),
        })
    }

    /// A second press brings back just what the first took away.
    fn toggle_panels(&mut self, world: &World) -> Option<Step> {
        let docks = |panels: Option<bool>| {
            dock_widths(self.geometry.body, &self.view, panels.or(world.prefs.panels), world) != [0, 0]
        };
        let wanted = !docks(self.view.panels);
        if wanted && !docks(Some(true)) {
            let why = if self.view.is_zoomed() {
                "The pane is zoomed"
            } else {
                "The panels would leave too little room"
            };
            return Some(Step::Say(format!(
                "{why}; {} opens them over it",
                world.prefs.chord(Action::Agents)
            )));
        }
        (self.view.panels, self.browser) = ((docks(None) != wanted).then_some(wanted), None);
        None
    }

    fn step_to(&mut self, pane: PaneId) -> Option<Step> {
        self.view.step_to(pane);
        self.browser = None;
        None
    }

    /// Goes to the tile next to this one; of several, the one last used. Among tabs, to the next tab.
    fn look_toward(&mut self, side: Side, far: bool, window: &[PaneId]) -> Option<Step> {
        let from = self.geometry.tile_of(self.view.focused()?)?;
        if self.geometry.tiles.len() == 1 {
            return self.step_to(beside(window, from.pane, far)?);
        }
        let near = self.geometry.neighbours(from, side, far);
        let last_used = self.view.earlier().find(|pane| near.contains(pane));
        self.step_to(last_used.or(near.first().copied())?)
    }

    /// The next pane with a dialog open, in the order of the queue, or else with a finished turn unseen.
    fn next_needy(&self, world: &World) -> Step {
        let in_state = |pane: &&Pane, wanted: fn(Activity, bool) -> bool| {
            pane.exit().is_none()
                && pane.condition().is_some_and(|condition| wanted(condition.activity(), condition.unseen))
        };
        let blocked = world
            .needs
            .iter()
            .filter_map(|need| world.pane_of(need))
            .filter(|pane| in_state(pane, |activity, _| activity == Activity::Blocked));
        let done = world.panes.iter().filter(|pane| in_state(pane, |_, unseen| unseen));
        let mut needy: Vec<PaneId> = Vec::new();
        for pane in blocked.chain(done) {
            if !needy.contains(&pane.id) {
                needy.push(pane.id);
            }
        }
        let next = self.view.focused().and_then(|pane| beside(&needy, pane, true)).or(needy.first().copied());
        next.filter(|pane| Some(*pane) != self.view.focused()).map_or(Step::Do(Action::Needs), Step::Focus)
    }

    /// A visible pane's copy mode, which begins if it is not on.
    pub(super) fn copy_mode(&mut self, pane: &Pane) -> Option<&mut CopyMode> {
        let inner = self.geometry.tile_of(pane.id)?.inner;
        let begin = || CopyMode::new(&pane.terminal, tile::crop(&pane.terminal, inner).1, inner.height);
        Some(self.copying.entry(pane.id).or_insert_with(begin))
    }

    /// The main layout is this client's alone; the tile layout's splits are shared.
    pub(super) fn move_divider(&mut self, divider: &Divider, to: u16, world: &World) {
        let stage = self.geometry.stage;
        if self.view.layout != Layout::Main {
            let moved = self.geometry.splits.as_ref().and_then(|splits| divider.moved(splits, to));
            if let Some(splits) = moved {
                self.divide(splits, world);
            }
        } else if divider.is_root() {
            self.view.main_share =
                Some(f64::from(to.saturating_sub(stage.x)) / f64::from(stage.width.max(1)));
            self.touch();
        }
    }

    fn divide(&mut self, splits: Splits, world: &World) {
        if let Some(window) = self.view.window(world.windows) {
            self.call(
                Call::of(layout::DivideWindow { name: window.name.clone(), splits: Some(splits) }),
                None,
                world,
            );
        }
    }
}
