//! Tokens and money: what was spent, and how much may be.

use std::borrow::Cow;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Money is counted in millionths of a dollar, so that sums are exact.
pub const DOLLAR: u64 = 1_000_000;

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// What some requests to a model took. No token is in two of the counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spend {
    #[serde(skip_serializing_if = "is_zero")]
    pub input: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub output: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_read: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write: u64,
    /// The cost, as far as a CLI has reported one.
    #[serde(skip_serializing_if = "is_zero")]
    pub microdollars: u64,
    /// How many of its tokens that cost leaves out. It is worked out by the accounts, and never stored.
    #[serde(skip)]
    pub unpriced: u64,
}

impl Spend {
    /// From a CLI's input, output, cache reads and cache writes, where the first includes the last two.
    pub fn with_cache_in_input([input, output, cache_read, cache_write]: [u64; 4]) -> Self {
        let input = input.saturating_sub(cache_read).saturating_sub(cache_write);
        Self { input, output, cache_read, cache_write, ..Self::default() }
    }

    pub fn tokens(self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write].into_iter().fold(0, u64::saturating_add)
    }

    pub fn is_nothing(self) -> bool {
        self == Self::default()
    }

    pub fn cost(self) -> Option<Amount> {
        (self.microdollars > 0).then_some(Amount { unit: Unit::Dollars, count: self.microdollars })
    }

    /// Its cost, with a `+` if that leaves some of its tokens out.
    pub fn cost_text(self) -> Option<String> {
        self.cost().map(|cost| format!("{cost}{}", if self.unpriced > 0 { "+" } else { "" }))
    }

    pub fn measured_in(self, unit: Unit) -> Amount {
        Amount { unit, count: if unit == Unit::Tokens { self.tokens() } else { self.microdollars } }
    }

    /// By how much each count exceeds that of `other`.
    pub fn beyond(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }

    fn zip(self, other: Self, join: fn(u64, u64) -> u64) -> Self {
        Self {
            input: join(self.input, other.input),
            output: join(self.output, other.output),
            cache_read: join(self.cache_read, other.cache_read),
            cache_write: join(self.cache_write, other.cache_write),
            microdollars: join(self.microdollars, other.microdollars),
            unpriced: join(self.unpriced, other.unpriced),
        }
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_add);
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, spend| sum.zip(spend, u64::saturating_add))
    }
}

/// As in `1.2M tokens, $3.40`.
impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.measured_in(Unit::Tokens))?;
        self.cost_text().map_or(Ok(()), |cost| write!(f, ", {cost}"))
    }
}

/// A count in three digits at most, as in `950`, `12.3k` and `20M`. It is never rounded up.
pub fn brief(count: u64) -> String {
    let scales = [(1_000_000_000, "B"), (1_000_000, "M"), (1000, "k")];
    let Some((scale, letter)) = scales.into_iter().find(|(scale, _)| count >= *scale) else {
        return count.to_string();
    };
    match (count / scale, count % scale / (scale / 10)) {
        (whole @ ..100, tenths @ 1..) => format!("{whole}.{tenths}{letter}"),
        (whole, _) => format!("{whole}{letter}"),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Tokens,
    Dollars,
}

/// Text such as `20M tokens` or `$10`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount {
    pub unit: Unit,
    /// Tokens, or millionths of a dollar.
    pub count: u64,
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = text.trim().to_lowercase().replace('_', "");
        let dollars = plain.strip_prefix('$').or(plain.strip_suffix("usd"));
        let tokens = plain.strip_suffix("tokens").or(plain.strip_suffix("token"));
        // A bare number could be either, and is what a shell leaves of an unquoted `$10`.
        let tokens = tokens.or(plain.ends_with(['k', 'm', 'b']).then_some(&plain));
        let read = |number: &str, unit, each: u64| {
            let scales = [('k', 1e3), ('m', 1e6), ('b', 1e9)];
            let scaled =
                scales.iter().find_map(|(letter, by)| Some((number.trim().strip_suffix(*letter)?, *by)));
            let (number, by) = scaled.unwrap_or((number, 1.0));
            let count = (number.trim().parse::<f64>().ok()? * by * each as f64).round();
            (1.0..1e18).contains(&count).then_some(Self { unit, count: count as u64 })
        };
        dollars
            .map_or_else(|| read(tokens?, Unit::Tokens, 1), |number| read(number, Unit::Dollars, DOLLAR))
            .ok_or_else(|| {
                format!("{text:?} is no amount: write one above zero, such as 20M tokens, $10 or 10 usd")
            })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CENT: u64 = DOLLAR / 100;
        f.pad(&match (self.unit, self.count) {
            (Unit::Tokens, count) => format!("{} tokens", brief(count)),
            (Unit::Dollars, 1..CENT) => "<$0.01".to_owned(),
            (Unit::Dollars, count) => format!("${}.{:02}", count / DOLLAR, count % DOLLAR / CENT),
        })
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&match self.unit {
            Unit::Tokens => format!("{} tokens", self.count),
            Unit::Dollars => format!("${}.{:06}", self.count / DOLLAR, self.count % DOLLAR),
        })
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::domain::scalar::parse(deserializer)
    }
}

impl JsonSchema for Amount {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}
