//! What a verb is.

use std::path::Path;

use clap::{ArgMatches, Args, Command};
use jiff::Timestamp;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::app::{Caller, Context};
use crate::domain::{Party, Refusal};
use crate::home::paths::FleetPaths;
use crate::wire::Answer;

/// Who may call a verb. A verb may narrow this further, by what it is called on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Operator,
    /// Agents too, but it is not worth a place among their tools.
    Anyone,
    /// Agents too, as an MCP tool.
    Tool,
}

/// How a step of a call ended.
pub type Step = Result<Outcome, Refusal>;

/// The rest of a call, to run on the loop once its slow part is done.
pub type Sequel = Box<dyn FnOnce(&mut Context) -> Step + Send>;

pub enum Outcome {
    Done(Answer),
    /// Run this on a worker, and then what it returns.
    Work(Box<dyn FnOnce() -> Sequel + Send>),
    Wait(Wait),
}

/// Gives a call's answer once there is one.
type Check = Box<dyn FnMut(&mut Context) -> Option<Result<Answer, Refusal>>>;

/// A call that is answered when something has come about.
pub struct Wait {
    /// Tried after each change, and at `deadline`.
    pub check: Check,
    pub deadline: Option<Timestamp>,
    /// What a repeat of the call is told, should the server end meanwhile. With none, it is run again.
    pub interim: Option<Value>,
}

impl Outcome {
    pub fn done(result: Value) -> Step {
        Ok(Self::Done(result.into()))
    }

    /// Does `job` off the loop, and `then` on it.
    pub fn work<T: Send + 'static>(
        job: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(T, &mut Context) -> Step + Send + 'static,
    ) -> Self {
        Self::Work(Box::new(move || {
            let made = job();
            Box::new(move |cx| then(made, cx))
        }))
    }

    /// Answers with what `check` gives, once it gives something.
    pub fn until(
        interim: Value,
        mut check: impl FnMut(&Context) -> Option<Result<Value, Refusal>> + 'static,
    ) -> Step {
        let check = Box::new(move |cx: &mut Context| Some(check(cx)?.map(Answer::from)));
        Ok(Self::Wait(Wait { check, deadline: None, interim: Some(interim) }))
    }
}

/// How a verb is answered from the files alone, for a caller taken at their word.
pub type Offline<V> = fn(V, &FleetPaths, &Party) -> Result<Value, Refusal>;

pub trait Verb: Args + Serialize + DeserializeOwned + JsonSchema {
    /// Its name over MCP and for `fleet call`.
    const NAME: &str;
    /// Its subcommand.
    const COMMAND: &[&str];
    const ACCESS: Access = Access::Operator;
    /// What the command line says while it waits for the result.
    const DOING: &str = "Working";
    /// Set if it works with no server.
    const OFFLINE: Option<Offline<Self>> = None;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step;

    /// Its result for a person to read; nothing, for a verb that only does something.
    fn show(_result: &Value) -> String {
        String::new()
    }

    /// Whether its subcommand, having printed the result, succeeds.
    fn verdict(_result: &Value) -> Result<(), Refusal> {
        Ok(())
    }

    /// Fills in, at the command line, what only the caller's process knows. `here` is the folder it acts in.
    fn localize(&mut self, _here: &Path) {}
}

/// A verb, with its type erased.
pub struct Spec {
    pub name: &'static str,
    pub command: &'static [&'static str],
    pub access: Access,
    pub doing: &'static str,
    run: fn(Value, &Caller, &mut Context) -> Step,
    describe: fn(Command) -> Command,
    parse: fn(&ArgMatches, &Path) -> Result<Value, Refusal>,
    schema: fn() -> Value,
    show: fn(&Value) -> String,
    pub verdict: fn(&Value) -> Result<(), Refusal>,
    pub offline: Option<Offline<Value>>,
}

impl Spec {
    pub fn of<V: Verb>() -> Self {
        Self {
            name: V::NAME,
            command: V::COMMAND,
            access: V::ACCESS,
            doing: V::DOING,
            run: |args, caller, cx| arguments::<V>(args)?.run(caller, cx),
            describe: V::augment_args,
            parse: |matches, here| {
                let wrong = |error: &dyn std::fmt::Display| Refusal::new(error, "see --help");
                let mut verb = V::from_arg_matches(matches).map_err(|error| wrong(&error))?;
                verb.localize(here);
                serde_json::to_value(verb).map_err(|error| wrong(&error))
            },
            schema: schema::<V>,
            show: V::show,
            verdict: V::verdict,
            offline: V::OFFLINE.and(Some(|args, paths, asker| {
                V::OFFLINE.map_or(Ok(Value::Null), |answer| answer(arguments(args)?, paths, asker))
            })),
        }
    }

    /// Checks the caller, and runs the verb.
    pub fn run(&self, args: Value, caller: &Caller, cx: &mut Context) -> Step {
        if self.access == Access::Operator {
            caller.check_operator(self.name)?;
        }
        (self.run)(args, caller, cx)
    }

    /// Adds its help and arguments to a subcommand.
    pub fn describe(&self, command: Command) -> Command {
        (self.describe)(command)
    }

    /// Its arguments, from a command line.
    pub fn parse(&self, matches: &ArgMatches, here: &Path) -> Result<Value, Refusal> {
        (self.parse)(matches, here)
    }

    /// The JSON schema of its arguments, with its doc comment as the `description`.
    pub fn schema(&self) -> Value {
        (self.schema)()
    }

    /// The first paragraph of its doc comment.
    pub fn summary(&self) -> String {
        self.describe(Command::new(self.name)).get_about().map(ToString::to_string).unwrap_or_default()
    }

    pub fn show(&self, result: &Value) -> String {
        (self.show)(result)
    }
}

fn arguments<V: Verb>(mut args: Value) -> Result<V, Refusal> {
    let names = || match &schema::<V>()["properties"] {
        Value::Object(properties) if !properties.is_empty() => properties.keys().cloned().collect(),
        _ => vec!["no arguments".to_owned()],
    };
    let refuse = |cause: &dyn std::fmt::Display| {
        let cause: String = cause.to_string().chars().take(300).collect();
        Refusal::new(format!("{}: {cause}", V::NAME), format!("it takes {}", names().join(", ")))
    };
    match &mut args {
        // Models write null for an argument that they mean to leave out.
        Value::Object(given) => given.retain(|_, value| !value.is_null()),
        Value::Null => args = json!({}),
        _ => return Err(refuse(&"the arguments must be a JSON object")),
    }
    serde_json::from_value(args).map_err(|error| refuse(&error))
}

/// A schema in the plain form that every model's API takes, and with nothing that only costs tokens.
fn schema<V: Verb>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let mut schema = settings.into_generator().into_root_schema_for::<V>().to_value();
    simplify(&mut schema);
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("title");
        root.shift_remove("additionalProperties");
        let properties = root.entry("properties").or_insert_with(|| json!({}));
        properties.as_object_mut().into_iter().flat_map(|all| all.values_mut()).for_each(simplify);
    }
    schema
}

fn simplify(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    for noise in ["default", "format", "minimum"] {
        schema.shift_remove(noise);
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        schema["type"] = types.first().cloned().unwrap_or_default();
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}

/// The text at `key` of a result, or nothing.
pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// The count at `key` of a result, or 0.
pub fn number(value: &Value, key: &str) -> usize {
    value[key].as_u64().unwrap_or_default() as usize
}

/// The items at `key` of a result.
pub fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    value[key].as_array().into_iter().flatten()
}

/// Rows with their columns lined up, or `empty` if there are none.
pub fn table(rows: impl Iterator<Item = Vec<String>>, empty: &str) -> String {
    use unicode_width::UnicodeWidthStr;
    let rows: Vec<_> = rows.collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        cells.collect::<String>().trim_end().to_owned()
    };
    if rows.is_empty() { empty.to_owned() } else { rows.iter().map(line).collect::<Vec<_>>().join("\n") }
}
