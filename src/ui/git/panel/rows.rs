//! The Git panel's rows: each repo's state, then overlaps, the queue and the logs.

use super::{Button, Item};
use crate::app::checkouts::{Survey, holder};
use crate::domain::merge::{HandIn, Stage};
use crate::domain::worktrees::agent_of_branch;
use crate::git::log::Commit;
use crate::git::status::{Distance, Entry, Fate};
use crate::ui::git::actions::Checkout;
use crate::ui::git::marks::{self, hand_in_status};
use crate::ui::panels::{Row, Rows};
use crate::ui::prelude::*;

/// How many files and overlaps are listed, so that what lies below stays in reach. A filter finds the rest.
const FILES: usize = 20;
const OVERLAPS: usize = 6;
/// The most cells that a commit's graph takes.
const GRAPH: usize = 11;

#[derive(Clone, Copy)]
struct Lister<'a> {
    look: Look<'a>,
    filter: &'a str,
    cols: u16,
    agent: Option<&'a Prefix>,
}

pub fn rows<'a>(look: Look<'a>, filter: &'a str, cols: u16) -> Rows<'a> {
    let agent = look.focused.and_then(|pane| look.world.panes.get(pane)?.agent.as_ref());
    let holder = holder(agent, look.world.roster);
    let Some(surveys) = look.world.state.checkouts.of(&holder) else { return Box::new(std::iter::empty()) };
    let lister = Lister { look, filter, cols, agent };
    let states = surveys.iter().flat_map(move |survey| lister.state(survey));
    let above = states.chain(lister.overlaps(&holder)).chain(lister.queue());
    // Each part starts with a gap, which the first can do without.
    Box::new(above.chain(surveys.iter().flat_map(move |survey| lister.log(survey))).skip(1))
}

fn plain(left: impl Into<Line<'static>>, right: impl Into<Line<'static>>) -> Row {
    Row { id: None, ..Row::new("", left, right) }
}

fn gap() -> Row {
    plain("", "")
}

impl<'a> Lister<'a> {
    fn row(
        self,
        repo: Option<&str>,
        item: Item,
        left: impl Into<Line<'static>>,
        right: impl Into<Line<'static>>,
    ) -> Row {
        Row::new(
            item.id(&Checkout { agent: self.agent.cloned(), repo: repo.map(str::to_owned) }),
            left,
            right,
        )
    }

    fn wants(self, text: &str) -> bool {
        self.filter.is_empty() || has_words(text, self.filter)
    }

    fn faint(self, text: impl Into<String>) -> Span<'static> {
        text.into().fg(self.look.theme.faint)
    }

    /// `rows` under a heading; nothing, if there are none.
    fn part(self, title: Span<'static>, note: String, rows: Vec<Row>) -> Vec<Row> {
        if rows.is_empty() {
            return rows;
        }
        [gap(), plain(title.bold(), self.faint(note))].into_iter().chain(rows).collect()
    }

    fn state(self, survey: &Survey) -> Vec<Row> {
        let repo = survey.repo.as_deref();
        let mut wanted = survey.status.files.iter().filter(|entry| self.wants(&entry.path));
        let mut files: Vec<_> = wanted.by_ref().take(FILES).map(|entry| self.file(repo, entry)).collect();
        let more = if self.filter.is_empty() { survey.changed - files.len() } else { wanted.count() };
        files.extend(
            (more > 0).then(|| self.row(repo, Item::More, self.faint(format!("   and {more} more")), "")),
        );
        let note = match survey.staged {
            0 => counted(survey.changed, "file"),
            staged => format!("{staged} of {} staged", survey.changed),
        };
        let mut rows = self.part(self.look.muted("Changes"), note, files);
        if self.filter.is_empty() {
            rows.splice(..0, [gap(), self.branch(survey)]);
            let buttons = self.buttons(survey);
            rows.extend((!buttons.is_empty()).then(gap).into_iter().chain(buttons));
        }
        rows
    }

    fn branch(self, survey: &Survey) -> Row {
        let (look, theme, status) = (self.look, self.look.theme, &survey.status);
        let name = match (&status.branch, &status.head) {
            (Some(branch), _) => branch.clone().fg(theme.text).bold(),
            (None, Some(id)) => format!("detached at {id:.7}").fg(theme.warning),
            (None, None) => Span::default(),
        };
        let repo = survey.repo.as_ref().map(|repo| look.muted(format!("{repo}: ")));
        let whose = look.party(&holder(self.agent, look.world.roster));
        let mut row = self.row(
            survey.repo.as_deref(),
            Item::Branch,
            Line::from_iter(repo.into_iter().chain([name])),
            whose,
        );
        let mut add = |line: Line<'static>| row.lines.push((line, Line::default()));
        survey.target.iter().chain(&status.upstream).for_each(|other| add(self.distance(other)));
        if let Some(operation) = &survey.operation {
            add(format!("▲ a {operation} is under way").fg(theme.warning).into());
        }
        match &survey.fault {
            Some(fault) => {
                let text = wrap(&format!("{fault}; {}", fault.hint), self.cols.min(200));
                text.into_iter().take(8).for_each(|line| add(self.faint(line).into()));
            }
            None if survey.changed == 0 => {
                add(vec!["✓ ".fg(theme.success), self.faint("all is committed")].into())
            }
            None => {}
        }
        row
    }

    fn distance(self, Distance { name, ahead, behind }: &Distance) -> Line<'static> {
        let theme = self.look.theme;
        let mut line = Line::default();
        line.extend((*ahead > 0).then(|| format!("↑{ahead} ahead ").fg(theme.success)));
        line.extend((*behind > 0).then(|| format!("↓{behind} behind ").fg(theme.warning)));
        line.push_span(self.faint(match (ahead, behind) {
            (0, 0) => "level with ",
            (_, 0) => "of ",
            _ => "",
        }));
        line + self.look.muted(name)
    }

    fn file(self, repo: Option<&str>, entry: &Entry) -> Row {
        let theme = self.look.theme;
        let state = match (entry.staged, entry.unstaged) {
            (_, Some(Fate::Conflicted)) => "conflict".fg(theme.error),
            (Some(_), Some(_)) => "partly ✓".fg(theme.warning),
            (Some(_), None) => "✓".fg(theme.success),
            (None, _) => Span::default(),
        };
        let mut left =
            vec![marks::fate(entry.staged.or(entry.unstaged).unwrap_or_default(), self.look), " ".into()];
        left.extend(marks::path(&entry.path, self.cols.saturating_sub(3 + width(&state.content)), self.look));
        self.row(repo, Item::File(entry.path.clone()), left, state)
    }

    fn buttons(self, survey: &Survey) -> Vec<Row> {
        let (world, status) = (self.look.world, &survey.status);
        let ahead = survey.target.as_ref().map_or(0, |target| target.ahead);
        let is_handed_in =
            self.agent.and_then(|agent| world.hand_ins.latest_of(agent)).is_some_and(|hand_in| {
                hand_in.stage.is_open()
                    && hand_in.parts.iter().any(|part| Some(&part.commit) == status.head.as_ref())
            });
        let is_unpushed = status
            .upstream
            .as_ref()
            .map_or(ahead > 0 || survey.target.is_none(), |upstream| upstream.ahead > 0);
        let is_all_staged = super::is_all_staged(survey);
        let has_work = survey.changed > 0 || (ahead > 0 && !is_handed_in);
        let offers = [
            (!is_all_staged, Button::StageAll, "Stage all"),
            (is_all_staged && survey.staged > 0, Button::StageAll, "Unstage all"),
            (survey.changed > 0, Button::Commit, "Commit"),
            (survey.has_remote && is_unpushed, Button::Push, "Push"),
            (has_work && holder(self.agent, world.roster) != Party::Operator, Button::WrapUp, "Hand in"),
        ];
        let button = |(_, button, label): (bool, Button, &str)| {
            let key = self.faint(self.look.nav_key(button.nav(), false).unwrap_or_default());
            self.row(
                survey.repo.as_deref(),
                Item::Button(button),
                format!("› {label}").fg(self.look.theme.accent),
                key,
            )
        };
        offers.into_iter().filter(|offer| offer.0).map(button).collect()
    }

    fn overlaps(self, holder: &Party) -> Vec<Row> {
        let (look, all) = (self.look, self.look.world.state.checkouts.overlaps(holder));
        let labels: Vec<_> = look
            .world
            .state
            .checkouts
            .of(holder)
            .into_iter()
            .flatten()
            .filter_map(|survey| survey.repo.as_deref())
            .collect();
        let rows = all.iter().filter(|overlap| self.wants(&overlap.path)).take(OVERLAPS).map(|overlap| {
            let others = overlap.who.iter().filter(|who| *who != holder);
            let others: Line = others.flat_map(|who| [" ".into(), look.party(who)]).skip(1).take(5).collect();
            let name = marks::path(&overlap.path, self.cols.saturating_sub(3 + line_width(&others)), look);
            let labelled = overlap.path.split_once(':').filter(|(repo, _)| labels.contains(repo));
            let item = Item::Overlap(labelled.map_or(overlap.path.as_str(), |(_, path)| path).to_owned());
            let left: Line = ["▲ ".fg(look.theme.warning)].into_iter().chain(name).collect();
            self.row(labelled.map(|(repo, _)| repo), item, left, others)
        });
        self.part("Also changed by others".fg(look.theme.warning), counted(all.len(), "file"), rows.collect())
    }

    /// The agent's latest hand-in if it has ended, and then all that are open.
    fn queue(self) -> Vec<Row> {
        let (look, hand_ins) = (self.look, self.look.world.hand_ins);
        let ended =
            self.agent.and_then(|agent| hand_ins.latest_of(agent)).filter(|hand_in| !hand_in.stage.is_open());
        let row = |hand_in: &HandIn| {
            let left =
                vec![look.party(&hand_in.agent.party()), format!(" {}", hand_in.title).fg(look.theme.text)];
            let mut row = self.row(
                None,
                Item::HandIn(hand_in.id.to_string()),
                left,
                hand_in_status(hand_in, look).span(),
            );
            let notes = hand_in.reason.iter().filter(|_| hand_in.stage != Stage::Merged).chain(&hand_in.url);
            let lines = notes
                .flat_map(|note| wrap(note.lines().next().unwrap_or_default(), self.cols.saturating_sub(2)));
            row.lines
                .extend(lines.take(3).map(|line| (self.faint(format!("  {line}")).into(), Line::default())));
            row
        };
        let wanted = ended
            .into_iter()
            .chain(hand_ins.open())
            .filter(|hand_in| self.wants(&format!("{} {}", hand_in.agent, hand_in.title)));
        let note =
            Some(hand_ins.open().count()).filter(|count| *count > 0).map(|count| format!("{count} open"));
        self.part(look.muted("Hand-ins"), note.unwrap_or_default(), wanted.map(row).collect())
    }

    fn log(self, survey: &'a Survey) -> impl Iterator<Item = Row> + 'a {
        let is_wanted = move |commit: &&Commit| {
            self.wants(&format!("{} {} {}", commit.id, commit.subject, commit.author))
        };
        let mut commits = survey.log.iter().filter(is_wanted).map(move |commit| self.commit(survey, commit));
        let first = commits.next().into_iter().collect();
        self.part(self.look.muted("Log"), survey.repo.clone().unwrap_or_default(), first)
            .into_iter()
            .chain(commits)
    }

    fn commit(self, survey: &Survey, commit: &Commit) -> Row {
        let (look, theme) = (self.look, self.look.theme);
        // Among the few that a filter leaves, lanes would lead nowhere.
        let graph = if self.filter.is_empty() { commit.graph.as_str() } else { "●" };
        let is_head = survey.status.head.as_deref() == Some(&commit.id);
        let cell = |(at, mark): (usize, char)| match mark {
            '●' if is_head => "◆".fg(theme.agent(at / 2)),
            // A line across has the colour of the lane that it leads to.
            _ => mark
                .to_string()
                .fg(theme.agent((at + graph.chars().skip(at).take_while(|mark| *mark == '─').count()) / 2)),
        };
        let mut left: Line = graph.chars().enumerate().take(GRAPH).map(cell).collect();
        // The panel's first row names the branch that is checked out.
        for name in commit.refs.iter().filter(|name| survey.status.branch.as_ref() != Some(name)).take(1) {
            let agent = agent_of_branch(name).filter(|_| name.starts_with("fleet/"));
            let color = agent.and_then(|agent| {
                look.party(&Party::Agent(look.world.roster.of_stem(&agent).clone())).style.fg
            });
            left.push_span(format!(" {name}").fg(color.unwrap_or(theme.info)).bold());
        }
        left.push_span(format!(" {}", commit.subject).fg(theme.text));
        self.row(
            survey.repo.as_deref(),
            Item::Commit(commit.id.clone()),
            left,
            self.faint(look.world.clock(commit.at)),
        )
    }
}
