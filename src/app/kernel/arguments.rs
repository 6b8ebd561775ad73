//! A verb's arguments as JSON: reading them, and their schema.

use std::cell::LazyCell;

use schemars::generate::SchemaSettings;
use serde::de::value::Error;
use serde::de::{Deserializer, Error as _, Visitor};
use serde_json::{Value, json};

use super::verb::Verb;
use crate::domain::{Refusal, RefusalKind, refusal};

/// Reads a verb from its arguments. One that it does not know is refused.
pub fn read<V: Verb>(mut args: Value) -> Result<V, Refusal> {
    let mut known = None;
    let _ = V::deserialize(FieldNames(&mut known));
    let schema = LazyCell::new(schema::<V>);
    let is_known = |key: &str| match known {
        Some(names) => names.contains(&key),
        // One with a flattened part does not name its fields.
        None => schema["properties"].get(key).is_some(),
    };
    let read = check(&mut args, is_known).and_then(|()| serde_json::from_value(args).map_err(Error::custom));
    read.map_err(|cause| refusal(V::NAME, &schema, &cause))
}

fn check(args: &mut Value, is_known: impl Fn(&str) -> bool) -> Result<(), Error> {
    if args.is_null() {
        *args = json!({});
    }
    let given = args.as_object_mut().ok_or_else(|| Error::custom("the arguments must be a JSON object"))?;
    // Models write null for an argument that they mean to leave out.
    given.retain(|_, value| !value.is_null());
    match given.keys().find(|key| !is_known(key)) {
        Some(key) => Err(Error::custom(format!("unknown field `{key}`"))),
        None => Ok(()),
    }
}

fn refusal(verb: &str, schema: &Value, cause: &Error) -> Refusal {
    let names =
        super::output::commas(schema["properties"].as_object().into_iter().flat_map(|all| all.keys()));
    let takes = if names.is_empty() { "no arguments" } else { &names };
    refusal!(format!("{verb}: {:.300}", cause.to_string()), "it takes {takes}")
        .of_kind(RefusalKind::Arguments)
}

/// Asks a struct for the names of its fields, and reads nothing.
struct FieldNames<'a>(&'a mut Option<&'static [&'static str]>);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("only the names are wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&str],
        v: V,
    ) -> Result<V::Value, Error> {
        *self.0 = Some(names);
        self.deserialize_any(v)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// A schema in the plain form that every model's API takes, and with nothing that only costs tokens.
pub fn schema<V: Verb>() -> Value {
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
