//! What `fleet doctor` and `fleet node check` report.

use std::fmt;

use super::prelude::*;

/// One line of a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub ok: bool,
    pub text: String,
    pub hint: Option<String>,
}

pub fn fine(text: impl ToString) -> Finding {
    Finding { ok: true, text: text.to_string(), hint: None }
}

/// Worth knowing, but no fault.
pub fn remark(text: impl ToString, hint: &str) -> Finding {
    Finding { hint: Some(hint.to_owned()), ..fine(text) }
}

pub fn fault(refusal: Refusal) -> Finding {
    Finding { ok: false, text: refusal.message, hint: Some(refusal.hint) }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match (self.ok, &self.hint) {
            (true, None) => "ok",
            (true, Some(_)) => "note",
            (false, _) => "FAULT",
        };
        write!(f, "{mark:7}{}", self.text)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\n         {hint}"))
    }
}
