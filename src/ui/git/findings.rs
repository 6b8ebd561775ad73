//! The findings of a hand-in on the screen, and accepting them.

use crate::app::merge::ApproveHandIn;
use crate::domain::architecture::Finding;
use crate::domain::merge::{HandIn, Scrutiny};
use crate::ui::dialogs::{Confirm, Field, Form, Values};
use crate::ui::prelude::*;

/// Approves a hand-in, by an awaited call. It first asks for the reason for any findings, and warns of unsent comments.
pub fn approval(id: &str, comments: usize, look: Look) -> Step {
    let id = id.to_owned();
    let call = Call::of(ApproveHandIn { id: id.clone(), reason: None });
    let known = look.world.hand_ins.get(&id).map(|it| (it.agent.short(), it.scrutiny.undecided()));
    let Some((name, findings)) = known.filter(|(_, findings)| findings + comments > 0) else {
        return call.awaited().into();
    };
    if findings == 0 {
        let text =
            format!("It is merged as it is, and {name} does not get your {}.", counted(comments, "comment"));
        return Step::open(Confirm { title: format!("Approve {name}'s work?"), text, calls: vec![call] });
    }
    let title = format!("Accept {} of {name}", counted(findings, "finding"));
    let help = match comments {
        0 => "why; it is kept as a decision".to_owned(),
        _ => format!("why; your {} will not be sent", counted(comments, "comment")),
    };
    let reason = Field::new("Reason", &help);
    let approve = move |form: &mut Values| Ok(ApproveHandIn { id: id.clone(), reason: form.take()? });
    Form::new(title, vec![reason], approve).saying(|_| "Approved".to_owned())
}

/// Its findings, in at most a third of `area`, and under them the checks that it passed.
pub fn lines(hand_in: &HandIn, look: Look, area: Rect) -> Vec<Line<'static>> {
    let (Scrutiny { drift, accepted, .. }, theme) = (&hand_in.scrutiny, look.theme);
    let finding = |it: &Finding, may_wrap: bool| {
        let (mark, color) = match (accepted.contains(&it.key()), it.doubt) {
            (true, _) => ('✓', theme.faint),
            (false, true) => ('?', theme.faint),
            (false, false) => ('▲', theme.warning),
        };
        let (kind, place) =
            (format!("{mark} {:<10} ", it.kind.to_string()), format!("{}:{} ", it.path, it.line));
        let indent = " ".repeat(width(&kind).into());
        let mut first = vec![kind.fg(color).bold(), place.fg(theme.accent), it.text.clone().fg(theme.text)];
        if !may_wrap || line_width(&first.clone().into()) <= area.width {
            return vec![first.into()];
        }
        first.pop();
        let rest = wrap(&it.text, area.width.saturating_sub(width(&indent)).max(20)).into_iter().take(3);
        [first.into()]
            .into_iter()
            .chain(rest.map(|text| format!("{indent}{text}").fg(theme.text).into()))
            .collect()
    };
    let fault = drift.cautions().map(|caution| vec![format!("▲ {caution}").fg(theme.warning).into()]);
    let unread = drift.unread.iter().map(|file| vec![look.muted(format!("? {file}")).into()]);
    let (mut lines, mut left_off, room) = (Vec::new(), drift.more, usize::from(area.height / 3).max(6));
    // To see every finding matters more than to see each to its end.
    let may_wrap = drift.findings.iter().map(|it| finding(it, true).len()).sum::<usize>() <= room;
    for item in fault.chain(drift.findings.iter().map(|it| finding(it, may_wrap))).chain(unread) {
        if left_off == drift.more && lines.len() + item.len() <= room {
            lines.extend(item);
        } else {
            left_off += 1;
        }
    }
    let more = format!("  and {left_off} more; `fleet merge diff {}` lists them", hand_in.agent.short());
    lines.extend((left_off > 0).then(|| look.muted(more).into()));
    let checks = hand_in.checks.as_ref().filter(|checks| !lines.is_empty() && !checks.tests.is_empty());
    lines.extend(checks.map(|checks| look.muted(format!("✓ {checks}")).into()));
    lines
}
