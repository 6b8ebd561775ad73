//! Fills in the `{placeholders}` of a definition.

use crate::domain::prelude::*;

/// Values by name. `{name}` gives one as it is, `{name:sh}` as a shell word, and `{name:toml}` as TOML.
///
/// What was filled in is never read again, so a prompt may hold anything. Braces around anything but a
/// known name are kept, as is `${name}`.
#[derive(Default)]
pub struct Placeholders(BTreeMap<&'static str, Value>);

impl Placeholders {
    pub fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        self.0.insert(name, value.into());
    }

    pub fn fill(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('{') {
            filled.push_str(before);
            let known = after.split_once('}').and_then(|(inner, tail)| Some((self.render(inner)?, tail)));
            let (text, tail) = known.filter(|_| !before.ends_with('$')).unwrap_or(("{".into(), after));
            filled.push_str(&text);
            rest = tail;
        }
        filled + rest
    }

    pub fn fill_all(&self, templates: &[String]) -> impl Iterator<Item = String> {
        templates.iter().map(|template| self.fill(template))
    }

    /// Fills in each string of a structure. One that is only a placeholder takes its value's shape.
    pub fn fill_json(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => {
                let whole = text.strip_prefix('{').and_then(|text| self.0.get(text.strip_suffix('}')?));
                whole.cloned().unwrap_or_else(|| self.fill(text).into())
            }
            Value::Array(items) => items.iter().map(|item| self.fill_json(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, item)| (key.clone(), self.fill_json(item))).collect(),
            other => other.clone(),
        }
    }

    fn render(&self, placeholder: &str) -> Option<String> {
        let (name, form) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let value = self.0.get(name)?;
        let text = || value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match form {
            "" => Some(text()),
            "sh" => Some(shlex::try_quote(&text().replace('\0', "")).ok()?.into_owned()),
            "toml" => Some(toml(value)),
            _ => None,
        }
    }
}

/// A value as inline TOML. A JSON string is a TOML string, but for DEL, which TOML wants escaped.
fn toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(",")),
        Value::Object(map) => {
            let pair =
                |(key, item): (&String, &Value)| format!("{}={}", toml(&key.as_str().into()), toml(item));
            format!("{{{}}}", map.iter().map(pair).collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string().replace('\x7f', "\\u007f"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_never_read_as_a_template_a_shell_line_or_toml() {
        let mut values = Placeholders::default();
        values.set("a", "it's {b} \"$(x)\"\n\x7f");
        values.set("b", json!({"k/1": [1, "v"]}));
        assert_eq!(values.fill("<{a}>"), "<it's {b} \"$(x)\"\n\x7f>");
        assert_eq!(shlex::split(&values.fill("{a:sh}")).unwrap(), [values.fill("{a}")]);
        assert_eq!(values.fill("{x={a:toml}}"), r#"{x="it's {b} \"$(x)\"\n\u007f"}"#);
        assert_eq!(values.fill("{b:toml}"), r#"{"k/1"=[1,"v"]}"#);
        assert_eq!(values.fill("${a} {print} {"), "${a} {print} {");
        assert_eq!(values.fill_json(&json!(["{b}", 2])), json!([{"k/1": [1, "v"]}, 2]));
    }
}
