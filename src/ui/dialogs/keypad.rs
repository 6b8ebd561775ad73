//! A pane's screen, folded to any width, and the few keys that answer a CLI's own dialog.

use crate::app::layout::SendKeys;
use crate::ui::dialogs::{Field, Form, Values};
use crate::ui::prelude::*;

/// The orders that stand for a key, which a phone may lack.
const KEYS: [(Nav, &str); 6] = [
    (Nav::Open, "Enter"),
    (Nav::Down, "Down"),
    (Nav::Up, "Up"),
    (Nav::Left, "Left"),
    (Nav::Right, "Right"),
    (Nav::Close, "Escape"),
];

pub struct Keypad {
    pane: PaneId,
    scroll: Scroll,
}

impl Keypad {
    pub fn new(pane: PaneId) -> Self {
        Self { pane, scroll: Scroll { top: usize::MAX, ..Scroll::default() } }
    }

    fn send(&mut self, key: &str, look: Look) -> Vec<Step> {
        self.scroll.top = usize::MAX;
        let press = |pane: &Pane| {
            SendKeys { name: pane.name.clone(), keys: vec![key.to_owned()], literal: false }.into()
        };
        look.world.panes.get(self.pane).map(press).into_iter().collect()
    }
}

/// The screen's text without its boxes and padding, which would fill a narrow screen many times over.
fn fold(pane: &Pane, cols: u16) -> Vec<String> {
    let is_edge = |c: char| c.is_whitespace() || ('\u{2500}'..='\u{259f}').contains(&c);
    let mut rows: Vec<String> = Vec::new();
    for row in 0..pane.terminal.size().rows {
        let text = pane.terminal.row(row).text();
        let words: Vec<_> = text.split(is_edge).filter(|word| !word.is_empty()).collect();
        if !words.is_empty() {
            rows.extend(wrap(&words.join(" "), cols));
        } else if rows.last().is_some_and(|last| !last.is_empty()) {
            rows.push(String::new());
        }
    }
    rows.pop_if(|last| last.is_empty());
    rows
}

impl Dialog for Keypad {
    fn title(&self, look: Look) -> String {
        look.world.panes.get(self.pane).map(|pane| look.pane_name(pane).content.into()).unwrap_or_default()
    }

    fn size(&self, _: Look, most: Size) -> Size {
        most
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        vec![
            (Nav::Open, "press it"),
            (Nav::Down, "↓"),
            (Nav::Up, "↑"),
            (Nav::Close, "Esc"),
            (Nav::Write, "type"),
            (Nav::Top, "top"),
            (Nav::Bottom, "end"),
            (Nav::PageDown, "more"),
            (Nav::Back, "back"),
        ]
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        let Some(pane) = look.world.panes.get(self.pane) else { return vec![Step::Close] };
        self.scroll.lines = fold(pane, area.width).into_iter().map(Line::from).collect();
        self.scroll.height = area.height.saturating_sub(1);
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        self.scroll.draw(canvas, cut_top(&mut area, self.scroll.height));
        canvas.span(area, "Digits, y and n go to the pane".fg(canvas.look.theme.faint));
    }

    fn peeks(&self) -> Option<PaneId> {
        Some(self.pane)
    }

    fn character(&mut self, c: char, look: Look) -> Option<Vec<Step>> {
        matches!(c, '0'..='9' | 'y' | 'n').then(|| self.send(&c.to_string(), look))
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        match (nav, KEYS.iter().find(|(own, _)| *own == nav), look.world.panes.get(self.pane)) {
            (_, Some((_, key)), _) => self.send(key, look),
            (Nav::Back, ..) => vec![Step::Close],
            (Nav::Write, _, Some(pane)) => {
                let (name, text) =
                    (pane.name.clone(), Field::new("Text", "Enter is not sent").required(true));
                let send = move |form: &mut Values| {
                    Ok(SendKeys { name: name.clone(), keys: vec![form.take()?], literal: true })
                };
                vec![Form::new(format!("Type in {}", self.title(look)), vec![text], send).open()]
            }
            _ => {
                self.scroll.nav(nav);
                Vec::new()
            }
        }
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.scroll.wheel(nav);
        Vec::new()
    }
}
