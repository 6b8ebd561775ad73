//! A form whose fields are the arguments of a verb.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use serde_json::Value;

use super::{Dialog, refusal, refusal_height};
use crate::domain::{Refusal, Size};
use crate::ui::bars::{Tab, strip};
use crate::ui::intent::{Call, Step};
use crate::ui::look::Look;
use crate::ui::prefs::Nav;
use crate::ui::widgets::{Canvas, Editor, Hit, cut_left, cut_top, width};

const WIDTH: u16 = 72;
/// The rows of a field that takes several lines.
const TALL: u16 = 6;
/// Clicks name a field and one of its choices in one number.
const CHOICES: usize = 1 << 16;

/// How a field's text becomes an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// A list, split as a shell would.
    Words,
    /// A list, with an item on each line.
    Lines,
    /// A number, a truth value or a structure.
    Json,
}

pub struct Field {
    key: String,
    label: String,
    /// Shown while it is empty.
    help: String,
    kind: Kind,
    is_required: bool,
    editor: Editor,
    /// Labels and values. With any, the field is a choice among them; a null leaves the argument out.
    choices: Vec<(String, Value)>,
    chosen: usize,
}

impl Field {
    pub fn new(key: &str, label: &str, help: &str) -> Self {
        let [key, label, help] = [key, label, help].map(str::to_owned);
        Self {
            key,
            label,
            help,
            kind: Kind::Text,
            is_required: false,
            editor: Editor::default(),
            choices: Vec::new(),
            chosen: 0,
        }
    }

    pub fn required(self, is_required: bool) -> Self {
        Self { is_required, ..self }
    }

    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn tall(self) -> Self {
        Self { editor: Editor::multiline(), ..self }
    }

    pub fn holding(self, text: &str) -> Self {
        Self { editor: Editor::with(text), ..self }
    }

    pub fn among(self, choices: impl IntoIterator<Item = (String, Value)>, chosen: usize) -> Self {
        Self { choices: choices.into_iter().collect(), chosen, ..self }
    }

    fn value(&self) -> Result<Value, Refusal> {
        let text = self.editor.text().trim_end();
        let wrong = |fault: &str| Refusal::new(format!("{} {fault}", self.label), &self.help);
        match (self.choices.get(self.chosen), self.kind) {
            (Some((_, value)), _) => Ok(value.clone()),
            _ if text.is_empty() && self.is_required => Err(wrong("is needed")),
            _ if text.is_empty() => Ok(Value::Null),
            (_, Kind::Text) => Ok(if self.editor.is_multiline() { text } else { text.trim_start() }.into()),
            (_, Kind::Words) => shlex::split(text).map(Value::from).ok_or_else(|| wrong("has an open quote")),
            (_, Kind::Lines) => Ok(text.lines().collect()),
            (_, Kind::Json) => serde_json::from_str(text).map_err(|_| wrong("must be a number or JSON")),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, place: usize, focused: bool) {
        let theme = canvas.look.theme;
        if self.choices.is_empty() {
            canvas.tint(area, ratatui::style::Style::new().bg(theme.bar));
            return self.editor.draw(
                canvas,
                area.inner(ratatui::layout::Margin::new(1, 0)),
                &self.help,
                focused,
            );
        }
        let tab = |(choice, (label, _)): (usize, &(String, Value))| {
            let is_current = choice == self.chosen;
            let line = Line::from(vec![
                " ".into(),
                label.clone().fg(if is_current { theme.text } else { theme.faint }),
                " ".into(),
            ]);
            Tab::new(Hit::Row(place * CHOICES + choice + 1), is_current, || line)
        };
        strip(canvas, area, &self.choices.iter().enumerate().map(tab).collect::<Vec<_>>());
    }
}

/// What follows from the result of a call.
type Sequel = Box<dyn Fn(&Value) -> Vec<Step>>;

/// Enter goes to the next field, and on the last makes the call. A refusal leaves all as it was typed.
pub struct Form {
    title: String,
    /// Shown in place of the fields, if there are none.
    about: String,
    call: Call,
    fields: Vec<Field>,
    at: usize,
    refused: Option<Refusal>,
    shape: fn(&mut Value),
    done: Sequel,
}

impl Form {
    /// The fields' values are added to the arguments of `call`.
    pub fn new(title: impl Into<String>, call: Call, fields: Vec<Field>) -> Self {
        Self {
            title: title.into(),
            about: String::new(),
            call,
            fields,
            at: 0,
            refused: None,
            shape: |_| {},
            done: Box::new(|_| Vec::new()),
        }
    }

    pub fn about(self, about: String) -> Self {
        Self { about, ..self }
    }

    pub fn starting_at(self, at: usize) -> Self {
        Self { at, ..self }
    }

    /// What follows a success.
    pub fn then(self, done: impl Fn(&Value) -> Option<Step> + 'static) -> Self {
        self.then_all(move |result| done(result).into_iter().collect())
    }

    pub fn then_all(self, done: impl Fn(&Value) -> Vec<Step> + 'static) -> Self {
        Self { done: Box::new(done), ..self }
    }

    /// Turns the fields' values into the verb's arguments, where the two differ.
    pub fn shaped(self, shape: fn(&mut Value)) -> Self {
        Self { shape, ..self }
    }

    fn submit(&mut self) -> Vec<Step> {
        let mut call = self.call.clone().awaited();
        for (place, field) in self.fields.iter().enumerate() {
            match field.value() {
                Ok(Value::Null) => {}
                Ok(value) => call.args[&field.key] = value,
                Err(why) => {
                    (self.at, self.refused) = (place, Some(why));
                    return Vec::new();
                }
            }
        }
        self.refused = None;
        (self.shape)(&mut call.args);
        vec![call.into()]
    }

    fn is_at_last(&self) -> bool {
        self.at + 1 >= self.fields.len()
    }

    /// The rows that the fields take, with `gap` above each and `tall` for those of several lines.
    fn height(&self, gap: u16, tall: u16) -> u16 {
        self.fields.iter().map(|field| gap + if field.editor.is_multiline() { tall } else { 1 }).sum()
    }
}

impl Dialog for Form {
    fn title(&self, _: Look) -> String {
        self.title.clone()
    }

    fn size(&self, _: Look, most: Size) -> Size {
        let cols = if self.fields.len() > 1 { WIDTH } else { WIDTH * 2 / 3 };
        Size {
            cols,
            rows: self.height(1, TALL).max(if self.fields.is_empty() { 3 } else { 0 })
                + 1
                + refusal_height(self.refused.as_ref(), cols.min(most.cols)),
        }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        let is_choice = self.fields.get(self.at).is_some_and(|field| !field.choices.is_empty());
        let hints = [
            (true, Nav::Open, if self.is_at_last() { "done" } else { "next" }),
            (!self.is_at_last(), Nav::Submit, "done"),
            (is_choice, Nav::Right, "choose"),
            (true, Nav::Back, "cancel"),
        ];
        hints.into_iter().filter(|hint| hint.0).map(|(_, nav, meaning)| (nav, meaning)).collect()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let look = canvas.look;
        refusal(canvas, &mut area, self.refused.as_ref());
        if self.fields.is_empty() {
            cut_top(&mut area, 1);
            canvas.paragraph(&mut area, &self.about, look.theme.text);
        }
        let shapes =
            (1..=TALL).rev().map(|tall| (1, tall)).take(4).chain((1..=TALL).rev().map(|tall| (0, tall)));
        let (gap, tall) =
            shapes.into_iter().find(|(gap, tall)| self.height(*gap, *tall) <= area.height).unwrap_or((0, 1));
        let labels =
            self.fields.iter().map(|field| width(&field.label) + 2).max().unwrap_or(0).min(area.width / 3);
        let first = (self.at + 1).saturating_sub(area.height.max(1).into());
        for (place, field) in self.fields.iter().enumerate().skip(first) {
            cut_top(&mut area, gap);
            let mut rows = cut_top(&mut area, if field.editor.is_multiline() { tall } else { 1 });
            canvas.on_click(rows, Hit::Row(place * CHOICES));
            let label =
                if place == self.at { look.key(&field.label).underlined() } else { look.muted(&field.label) };
            canvas.span(cut_left(&mut rows, labels), label);
            field.draw(canvas, rows, place, place == self.at);
        }
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        self.fields.get_mut(self.at).filter(|field| field.choices.is_empty()).map(|field| &mut field.editor)
    }

    /// In a choice, a letter goes to the next that starts with it, and a space to the next of all.
    fn character(&mut self, c: char, _: Look) -> Option<Vec<Step>> {
        let field = self.fields.get_mut(self.at)?;
        let mut later = (1..=field.choices.len()).map(|step| (field.chosen + step) % field.choices.len());
        field.chosen =
            later.find(|choice| c == ' ' || field.choices[*choice].0.starts_with(c)).unwrap_or(field.chosen);
        Some(Vec::new())
    }

    fn nav(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        let count = self.fields.len().max(1);
        let moved_within = matches!(nav, Nav::Up | Nav::Down)
            && self.editor().is_some_and(|editor| editor.change_line(nav == Nav::Down));
        match nav {
            _ if moved_within => {}
            Nav::Back => return vec![Step::Close],
            Nav::Submit => return self.submit(),
            Nav::Open if self.is_at_last() => return self.submit(),
            Nav::Open | Nav::Next | Nav::Down => self.at = (self.at + 1) % count,
            Nav::Previous | Nav::Up => self.at = (self.at + count - 1) % count,
            Nav::Left | Nav::Right => {
                if let Some(field) = self.fields.get_mut(self.at).filter(|field| !field.choices.is_empty()) {
                    let step = if nav == Nav::Right { 1 } else { field.choices.len() - 1 };
                    field.chosen = (field.chosen + step) % field.choices.len();
                }
            }
            _ => {}
        }
        Vec::new()
    }

    fn click(&mut self, row: usize, _: Look) -> Vec<Step> {
        if let Some(field) = self.fields.get_mut(row / CHOICES) {
            field.chosen = (row % CHOICES).checked_sub(1).unwrap_or(field.chosen);
            self.at = row / CHOICES;
        }
        Vec::new()
    }

    fn answered(&mut self, result: Result<Value, Refusal>, _: Look) -> Vec<Step> {
        match result {
            Ok(value) => std::iter::once(Step::Close).chain((self.done)(&value)).collect(),
            Err(why) => {
                self.refused = Some(why);
                Vec::new()
            }
        }
    }

    fn has_draft(&self) -> bool {
        self.fields.len() > 1
            && self.fields.iter().any(|field| {
                field.editor.text().contains(' ')
                    || (field.editor.is_multiline() && !field.editor.text().is_empty())
            })
    }
}
