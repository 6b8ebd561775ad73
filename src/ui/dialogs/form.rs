//! A form that is filled in to call a verb.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::{refusal, refusal_height};
use crate::app::Verb;
use crate::ui::bars::{Tab, strip};
use crate::ui::prelude::*;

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
    label: String,
    /// Shown while it is empty.
    help: String,
    kind: Kind,
    is_required: bool,
    editor: Editor,
    /// The text that it opened with.
    initial: String,
    /// Labels and values. With any, the field is a choice among them; a null leaves the argument out.
    choices: Vec<(String, Value)>,
    chosen: usize,
}

impl Field {
    pub fn new(label: &str, help: &str) -> Self {
        Self {
            label: label.to_owned(),
            help: help.to_owned(),
            kind: Kind::Text,
            is_required: false,
            editor: Editor::default(),
            initial: String::new(),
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

    pub fn holding(mut self, text: &str) -> Self {
        self.editor.insert(text);
        self.initial = self.editor.text().to_owned();
        self
    }

    pub fn among(self, choices: impl IntoIterator<Item = (String, Value)>, chosen: usize) -> Self {
        Self { choices: choices.into_iter().collect(), chosen, ..self }
    }

    fn value(&self) -> Result<Value> {
        let text = self.editor.text().trim_end();
        let wrong = |fault: &str| refusal!(format!("{} {fault}", self.label), &self.help);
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
            canvas.tint(area, Style::new().bg(theme.bar));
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

/// What was filled in, to be taken field by field in the order of the form; and the field to go back to.
pub struct Values<'a>(std::iter::Enumerate<std::slice::Iter<'a, Field>>, usize);

impl Values<'_> {
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (place, field) = self.0.next().expect("a form takes no more values than it has fields");
        T::deserialize(field.value().inspect_err(|_| self.1 = place)?)
            .map_err(|cause| refusal!(cause, format!("change {}", field.label)))
    }

    /// The same, for a field that may stay empty.
    pub fn or_default<T: DeserializeOwned + Default>(&mut self) -> Result<T> {
        self.take().map(Option::unwrap_or_default)
    }
}

type Build = Box<dyn Fn(&mut Values) -> Result<Call>>;
type Sequel = Box<dyn Fn(&Value) -> Vec<Step>>;

/// A form that makes a call of the verb `V`.
pub struct Form<V>(OpenForm, PhantomData<V>);

impl<V: Verb> Form<V> {
    pub fn new(
        title: impl Into<String>,
        fields: Vec<Field>,
        build: impl Fn(&mut Values) -> Result<V> + 'static,
    ) -> Self {
        let build = Box::new(move |values: &mut Values| build(values).map(Call::of));
        Self(OpenForm::new(title.into(), fields, build, Box::new(|_| Vec::new())), PhantomData)
    }

    pub fn about(self, about: String) -> Self {
        Self(OpenForm { about, ..self.0 }, PhantomData)
    }

    pub fn starting_at(self, at: usize) -> Self {
        Self(OpenForm { at, ..self.0 }, PhantomData)
    }

    pub fn open(self) -> Step {
        Step::open(self.0)
    }

    /// Opens it. The pane or agent that the result names takes the focus.
    pub fn followed(self) -> Step {
        Step::open(OpenForm { follow: true, ..self.0 })
    }

    /// Opens it, with what follows a success.
    pub fn then<I: IntoIterator<Item = Step>>(self, done: impl Fn(V::Output) -> I + 'static) -> Step {
        let done = Box::new(move |result: &Value| V::output(result).into_iter().flat_map(&done).collect());
        Step::open(OpenForm { done, ..self.0 })
    }

    /// Opens it, with what to say after a success.
    pub fn saying(self, text: impl Fn(V::Output) -> String + 'static) -> Step {
        self.then(move |output| [Step::Say(text(output))])
    }
}

/// Enter goes to the next field, and on the last makes the call. A refusal leaves all as it was typed.
pub struct OpenForm {
    title: String,
    /// Shown in place of the fields, if there are none.
    pub about: String,
    fields: Vec<Field>,
    at: usize,
    refused: Option<Refusal>,
    follow: bool,
    build: Build,
    done: Sequel,
}

impl OpenForm {
    pub fn new(title: String, fields: Vec<Field>, build: Build, done: Sequel) -> Self {
        Self { title, about: String::new(), fields, at: 0, refused: None, follow: false, build, done }
    }

    fn submit(&mut self) -> Vec<Step> {
        let mut values = Values(self.fields.iter().enumerate(), self.at);
        let built = (self.build)(&mut values);
        debug_assert!(built.is_err() || values.0.len() == 0, "{} leaves a field unread", self.title);
        (self.at, self.refused) = (values.1, built.as_ref().err().cloned());
        built.into_iter().map(|call| Call { follow: self.follow, ..call }.awaited().into()).collect()
    }

    fn is_at_last(&self) -> bool {
        self.at + 1 >= self.fields.len()
    }

    /// The rows that the fields take, with `gap` above each and `tall` for those of several lines.
    fn height(&self, gap: u16, tall: u16) -> u16 {
        self.fields.iter().map(|field| gap + if field.editor.is_multiline() { tall } else { 1 }).sum()
    }
}

impl Dialog for OpenForm {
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

    fn answered(&mut self, result: Result<Value>, _: Look) -> Vec<Step> {
        match result {
            Ok(value) => std::iter::once(Step::Close).chain((self.done)(&value)).collect(),
            Err(why) => {
                self.refused = Some(why);
                Vec::new()
            }
        }
    }

    /// Text of one line counts only if it has several words and the form has other fields: less is quick to type again.
    fn has_draft(&self) -> bool {
        self.fields.iter().any(|field| {
            let text = field.editor.text();
            let is_long = field.editor.is_multiline() || (self.fields.len() > 1 && text.contains(' '));
            is_long && !text.is_empty() && text != field.initial
        })
    }
}
