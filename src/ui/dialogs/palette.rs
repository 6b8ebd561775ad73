//! The palette: the screen's own actions, and every verb with a form made from its schema.

use super::Pager;
use super::form::{Field, Kind, OpenForm, Values};
use super::picker::{Item, Picker, Preview};
use crate::app::{self, Spec, Verb};
use crate::os::blocking::{self, Allowed};
use crate::ui::prefs::Command;
use crate::ui::prelude::*;

/// The arguments that usually run to several lines.
const LONG: [&str; 5] = ["body", "launch_prompt", "detail", "text", "spec"];

/// The verbs that an action of another name already offers.
const HAVE_ACTIONS: [&str; 6] = [
    app::throttle::StopTurns::NAME,
    app::throttle::Unpause::NAME,
    app::agents::DropJob::NAME,
    app::layout::EditScrollback::NAME,
    app::layout::RerunPane::NAME,
    app::layout::RenameWindow::NAME,
];

fn action_item(action: Action, look: Look) -> Item {
    let label = vec![format!("{:17} ", action.name()).fg(look.theme.text), look.muted(action.about())];
    let keys = &look.world.prefs.keys;
    let is_bound = keys.prefix.keys(action).chain(keys.direct.keys(action)).next().is_some();
    Item::new(
        label,
        Line::from_iter(is_bound.then(|| look.key(look.world.prefs.chord(action)))),
        Step::Do(action),
    )
}

pub fn palette(look: Look) -> Step {
    let actions = Action::GROUPS.iter().flat_map(|(_, actions)| actions.iter().copied());
    let offered = actions.filter(|action| *action != Action::Palette && !Action::NUMBERED.contains(action));
    let mut items: Vec<_> = offered.map(|action| action_item(action, look)).collect();
    let has_action =
        |name: &str| Action::GROUPS.iter().any(|(_, actions)| actions.iter().any(|it| it.name() == name));
    let is_new = |spec: &&Spec| {
        !spec.command.is_empty() && !has_action(&spec.command.join("-")) && !HAVE_ACTIONS.contains(&spec.name)
    };
    for spec in app::catalog().filter(is_new) {
        let label =
            vec![format!("{:17} ", spec.command.join(" ")).fg(look.theme.info), look.muted(spec.summary())];
        items.push(Item::new(label, Line::default(), Step::open(verb_form(spec))));
    }
    Step::open(Picker::new("Commands", items, 0).taking_commands())
}

/// The call that a command line stands for, such as `agent dehydrate api`; none if it names no verb.
pub fn typed_call(line: &str, world: &World) -> Option<Result<Call>> {
    let _io = blocking::allow(Allowed::Settings);
    let words = shlex::split(line.trim_start_matches("fleet "))?;
    let is_named =
        |spec: &&Spec| !spec.command.is_empty() && words.iter().take(spec.command.len()).eq(spec.command);
    let spec = app::catalog().find(is_named)?;
    let command = (spec.describe)(clap::Command::new(spec.name)).no_binary_name(true);
    let matches = command.try_get_matches_from(&words[spec.command.len()..]).map_err(|error| {
        let said = error.to_string();
        let cause = said.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        refusal!(cause.split_whitespace().collect::<Vec<_>>().join(" "), "choose it from the list for a form")
    });
    let args = matches.and_then(|matches| (spec.parse)(&matches, world.project));
    Some(args.map(|args| Call { is_shown: true, ..Call::by_name(spec.name, args) }))
}

/// Shows a verb's result as its command would print it.
pub fn show_result(spec: &Spec, result: &Value) -> Step {
    let text = (spec.show)(result).unwrap_or_else(|unread| unread.report()).trim_end().to_owned();
    match text.lines().count() {
        0 => Step::Say("Done".into()),
        1 if text.len() < 70 => Step::Say(text),
        _ => Step::open(Pager::text(&format!("fleet {}", spec.command.join(" ")), text)),
    }
}

pub fn buffers(look: Look) -> Step {
    let item = |text: &String| {
        let start = crate::domain::text::head(text.trim(), 200).to_owned();
        Item::new(
            start.fg(look.theme.text),
            look.muted(counted(text.lines().count(), "line")),
            Step::Paste(text.clone()),
        )
    };
    Step::open(Picker::new("Paste", look.world.buffers.iter().map(item).collect(), 0))
}

/// What a right click offers.
pub fn pane_menu(name: &str, look: Look) -> Step {
    use Action::*;
    let actions =
        [Zoom, SplitRight, SplitBelow, CopyMode, Paste, EditScrollback, RenamePane, BreakPane, KillPane];
    Step::open(Picker::new(name, actions.into_iter().map(|action| action_item(action, look)).collect(), 0))
}

pub fn themes(look: Look) -> Step {
    let _io = blocking::allow(Allowed::Settings);
    let dir = &look.world.prefs.themes_dir;
    let themes: Vec<_> = Theme::names(dir).iter().filter_map(|name| Theme::load(name, dir).ok()).collect();
    let at = themes.iter().position(|theme| theme.name == look.theme.name).unwrap_or(0);
    let item = |theme: Theme| {
        let swatch: Line = (0..6).map(|slot| "● ".fg(theme.agent(slot))).collect();
        let keep = Step::Send(crate::ui::Intent::Remember("theme", theme.name.clone()));
        Item {
            label: theme.name.clone().into(),
            note: swatch,
            preview: Preview::Theme(Box::new(theme)),
            step: keep,
        }
    };
    Step::open(Picker::new("Themes", themes.into_iter().map(item).collect(), at))
}

fn verb_form(spec: &'static Spec) -> OpenForm {
    let schema = (spec.schema)();
    let properties = schema["properties"].as_object().into_iter().flatten();
    let fields = properties.map(|(key, property)| field(key, property, &schema)).collect();
    let title = format!("fleet {}", spec.command.join(" "));
    let keys: Vec<String> =
        schema["properties"].as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
    let build = move |values: &mut Values| {
        let args: Result<_> = keys.iter().map(|key| Ok((key.clone(), values.take()?))).collect();
        Ok(Call::by_name(spec.name, Value::Object(args?)))
    };
    let done = move |result: &Value| vec![show_result(spec, result)];
    let mut form = OpenForm::new(title, fields, Box::new(build), Box::new(done));
    form.about = spec.summary();
    form
}

/// The schemas that `property` may match, with references followed and alternatives laid side by side.
fn alternatives<'a>(property: &'a Value, root: &'a Value, depth: u8) -> Vec<&'a Value> {
    let referred = property["$ref"].as_str().and_then(|path| root.pointer(path.trim_start_matches('#')));
    let listed = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| property[key].as_array()).flatten();
    let inner = referred.into_iter().chain(listed).filter(|_| depth < 4);
    std::iter::once(property).chain(inner.flat_map(|inner| alternatives(inner, root, depth + 1))).collect()
}

fn field(key: &str, property: &Value, root: &Value) -> Field {
    let help = property["description"].as_str().and_then(|text| text.lines().next()).unwrap_or_default();
    let is_required = root["required"].as_array().is_some_and(|keys| keys.contains(&key.into()));
    let field = Field::new(&key.replace('_', " "), help).required(is_required);
    let shapes = alternatives(property, root, 0);
    let is = |kind: &str| {
        shapes.iter().any(|shape| {
            shape["type"] == kind
                || shape["type"].as_array().is_some_and(|kinds| kinds.contains(&kind.into()))
        })
    };
    let named = shapes
        .iter()
        .flat_map(|shape| shape["enum"].as_array().into_iter().flatten().chain(shape.get("const")));
    let mut choices: Vec<_> =
        named.filter_map(|value| Some((value.as_str()?.to_owned(), value.clone()))).collect();
    if is("boolean") {
        choices = vec![("yes".into(), true.into()), ("no".into(), false.into())];
    }
    if !choices.is_empty() {
        return field.among(
            (!is_required).then(|| ("default".to_owned(), Value::Null)).into_iter().chain(choices),
            0,
        );
    }
    if is("string") {
        if LONG.contains(&key) { field.tall() } else { field }
    } else {
        field.kind(if is("array") { Kind::Words } else { Kind::Json })
    }
}
