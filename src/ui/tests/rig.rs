//! A small fleet with no processes, and one client's screen on it.

use std::sync::Arc;

use crossterm::event::{KeyModifiers, MouseEvent, MouseEventKind};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::app::issues;
use crate::domain::architecture::Chart;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{Message, MessageId};
use crate::domain::claims::Terms;
use crate::domain::timeline::{Event, EventKind, Timeline};
use crate::domain::windows::{PaneId, Placement, Windows};
use crate::domain::{Fact, Ledger, Prefix, Size};
use crate::home::issues::IssueFiles;
use crate::panes::{Pane, PaneRecord, Panes};
use crate::search::Index;
use crate::term::HostColors;
use crate::term::emulator::Terminal;
use crate::term::input::Input;
use crate::term::outer::Frame;
use crate::ui::{Intent, Prefs, Ui, View, World};

pub struct Fleet {
    pub now: Timestamp,
    pub windows: Windows,
    pub panes: Panes,
    pub ledger: Ledger,
    pub needs: Vec<Need>,
    pub timeline: Timeline,
    pub docs: Arc<Index>,
    archive: crate::search::Handle,
    pub map: Arc<Chart>,
    pub prefs: Prefs,
    pub harnesses: Vec<String>,
    pub ascii: bool,
    buffers: Vec<String>,
    resources: Terms,
    state: crate::app::States,
    config: crate::domain::config::Config,
    coordinator: Prefix,
    zone: TimeZone,
}

impl Fleet {
    pub fn world(&self) -> World<'_> {
        World {
            name: "shop",
            branch: Some("main"),
            now: self.now,
            zone: &self.zone,
            windows: &self.windows,
            panes: &self.panes,
            roster: &self.ledger.roster,
            bus: &self.ledger.bus,
            usage: &self.ledger.usage,
            budget: Default::default(),
            claims: &self.ledger.claims,
            sessions: &[],
            resources: &self.resources,
            state: &self.state,
            tasks: &self.ledger.tasks,
            witness: &self.ledger.witness,
            nodes: &self.config.nodes,
            hand_ins: &self.ledger.hand_ins,
            needs: &self.needs,
            timeline: &self.timeline,
            docs: &self.docs,
            archive: &self.archive,
            map: &self.map,
            map_fault: None,
            prefs: &self.prefs,
            harnesses: &self.harnesses,
            coordinator: &self.coordinator,
            paused: false,
            has_home: false,
            buffers: &self.buffers,
            project: "/shop".as_ref(),
            has_repo: true,
            host: "box",
            needs_elsewhere: 0,
            host_colors: HostColors::default(),
            ascii: self.ascii,
            workers: &|job| job(),
        }
    }

    pub fn pane(&mut self, name: &str, placement: Placement) -> PaneId {
        let mut record = PaneRecord::new(self.panes.next_id(), name.into(), "/".into());
        record.agent = name.parse().ok().filter(|prefix| self.ledger.roster.get(prefix).is_some());
        let (id, agent) = (record.id, record.agent.clone());

        self.panes.insert(Pane::new(record, Terminal::new(Size { cols: 80, rows: 24 }, 1000)));
        self.windows.add(id, placement);
        agent.iter().for_each(|agent| self.windows.seat(agent, id));

        id
    }

    pub fn agent(&mut self, name: &str, lifecycle: &str, responsibility: &str) {
        let parent = self.ledger.roster.iter().next().map(|agent| agent.prefix.clone());
        let agent = json!({
            "prefix": name, "responsibility": responsibility, "parent": parent, "lifecycle": lifecycle, "harness": "claude",
            "isolated": false, "color": self.ledger.roster.free_color(), "created": self.now,
        });
        self.ledger.apply(Fact::Agent(serde_json::from_value(agent).unwrap()));
    }

    pub fn mail(&mut self, id: &str, from: &str, to: &str, text: &str) -> MessageId {
        let envelope = json!({
            "id": id, "thread": id, "from": from, "to": to, "recipients": [to], "priority": "normal", "date": self.now, "verified": true,
        });
        let message =
            Message { subject: text.into(), body: text.into(), ..serde_json::from_value(envelope).unwrap() };
        self.timeline.push(Event {
            text: text.into(),
            ..Event::new(self.now, message.from.clone(), EventKind::Message, "")
        });
        self.ledger.apply(Fact::Sent(message));
        MessageId::parse(id).unwrap()
    }

    pub fn need(&mut self, text: &str, kind: NeedKind) {
        let id = format!("need{}", self.needs.len());
        self.needs.push(Need {
            id,
            since: self.now,
            agent: None,
            title: text.into(),
            detail: text.into(),
            kind,
        });
    }

    pub fn feed(&mut self, pane: PaneId, output: &str) {
        self.panes.get_mut(pane).unwrap().terminal.feed(output.as_bytes());
    }
}

pub struct Rig {
    pub fleet: Fleet,
    pub ui: Ui,
    pub size: Size,
    pub frame: Frame,
    pub intents: Vec<Intent>,
}

impl Rig {
    pub fn new(cols: u16, rows: u16) -> Self {
        let fleet = Fleet {
            now: "2026-03-01T14:02:00Z".parse().unwrap(),
            windows: Windows::default(),
            panes: Panes::default(),
            ledger: Ledger::default(),
            needs: Vec::new(),
            timeline: Timeline::default(),
            docs: Arc::default(),
            archive: Default::default(),
            map: Arc::default(),
            prefs: Prefs::default(),
            harnesses: vec!["claude".into(), "shell".into()],
            ascii: false,
            coordinator: Prefix::overview(),
            buffers: vec!["copied".into(), "older".into()],
            resources: Terms::default(),
            state: Default::default(),
            config: Default::default(),
            zone: TimeZone::UTC,
        };
        let size = Size { cols, rows };
        Self {
            fleet,
            ui: Ui::new(View::default(), true, false),
            size,
            frame: Frame::new(size),
            intents: Vec::new(),
        }
    }

    /// Agents, panes, mail and one need of each kind, with `text` wherever another's words can be.
    pub fn busy(cols: u16, rows: u16, text: &str) -> Self {
        let mut rig = Self::new(cols, rows);
        let fleet = &mut rig.fleet;
        for (name, lifecycle) in
            [("overview", "live"), ("api", "live"), ("db", "exited"), ("web", "unspawned")]
        {
            fleet.agent(name, lifecycle, text);
        }
        for (name, placement) in [
            ("overview", Placement::First),
            ("api", Placement::First),
            ("sh", Placement::First),
            ("logs", Placement::NewWindow),
        ] {
            let pane = fleet.pane(name, placement);
            fleet.feed(
                pane,
                &format!("{name} 世界 says (this) and that, at a length that wraps in a narrow tile\r\n")
                    .repeat(40),
            );
        }
        fleet.mail("m1", "overview", "api", text);
        let thread = fleet.mail("m2", "api", "operator", text);
        fleet.need(text, NeedKind::Dialog { pane: "api".into(), answerable: true });
        fleet.need(
            text,
            NeedKind::Question { thread: thread.clone(), options: vec![text.into(), "Postgres".into()] },
        );
        fleet.need(text, NeedKind::Mail { thread });
        fleet.need(text, NeedKind::Proposal { prefix: "web".parse().unwrap() });
        fleet.need(text, NeedKind::Trust { digest: "d1".into() });
        fleet.need(text, NeedKind::Failure);
        for (by, lease) in [("api", json!({"granted": fleet.now, "renewed": fleet.now})), ("db", Value::Null)]
        {
            let claim =
                json!({"resource": "staging", "by": by, "purpose": text, "asked": fleet.now, "lease": lease});
            fleet.ledger.apply(Fact::Claim(serde_json::from_value(claim).unwrap()));
        }
        let mut issues = IssueFiles::default();
        issues.write("/".as_ref(), "slow", format!("Severity: high\n\n# Slow {text}\n{text}"), fleet.now);
        fleet.state.issues = issues::IssueState::with(issues);
        rig
    }

    /// Lays out, sizes the panes and draws, as the server does.
    pub fn draw(&mut self) {
        self.intents.extend(self.ui.arrange(self.size, &self.fleet.world()));
        for (pane, size) in self.ui.shown() {
            let pane = self.fleet.panes.get_mut(pane).unwrap();
            pane.terminal.resize(pane.pinned.unwrap_or(size));
        }
        self.ui.draw(&self.fleet.world(), &mut self.frame);
    }

    pub fn screen(&mut self) -> String {
        self.draw();
        let rows = self.frame.buffer.content.chunks(self.frame.buffer.area.width.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>() + "\n").collect()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
    }

    pub fn send(&mut self, input: Input) {
        self.intents.extend(self.ui.handle(input, &self.fleet.world()));
    }

    /// Presses keys as one burst, with no draw between them.
    pub fn press(&mut self, keys: &str) {
        self.draw();
        keys.split(' ').for_each(|key| self.send(Input::Key(key.parse().unwrap())));
    }

    pub fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) {
        self.send(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
    }

    /// Takes the one call that was made, and gives it this result.
    #[track_caller]
    pub fn answer(&mut self, result: Result<Value, crate::domain::Refusal>) -> (&'static str, Value) {
        let intents = std::mem::take(&mut self.intents);
        let [Intent::Call { verb, args, tag }] = &intents[..] else { panic!("not one call: {intents:?}") };
        self.intents = self.ui.on_result(*tag, result, &self.fleet.world());
        let mut given = args.clone();
        given.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
        (verb, given)
    }

    pub fn wait(&mut self, millis: u64) {
        self.fleet.now += std::time::Duration::from_millis(millis);
    }
}
