//! A first pass over a document, which keeps nothing: it refuses what is too deep, what aliases
//! blow up, and keys given twice, of which a map would silently keep one.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::Hint;

/// How deep lists and mappings may nest.
const MAX_DEPTH: usize = 64;
/// What a document may weigh with its aliases expanded: its text, plus `NODE_WEIGHT` a value.
const MAX_WEIGHT: usize = 8 << 20;
/// Roughly the memory that one value takes.
const NODE_WEIGHT: usize = 32;
/// How many steps, each a character within a bracket, the parser may take before the depth is checked.
const MAX_BLIND_WORK: usize = 20_000_000;

/// The hint for a document that is too deep.
const FLATTEN: &str = "flatten it";

#[derive(PartialEq, Eq)]
pub enum Shape {
    Empty,
    Filled,
}

pub fn survey(text: &str, hint: &Hint) -> Result<Shape, serde_yaml::Error> {
    // The parser reads a whole document before we see any of it, and spends time on each token for
    // each bracket that is open. So wherever that could add up, the text so far is tried first.
    let (mut brackets, mut work) = (0, 0);
    for (at, c) in text.char_indices() {
        brackets += usize::from(matches!(c, '[' | '{'));
        work += brackets;
        if work > MAX_BLIND_WORK {
            (brackets, work) = (0, 0);
            match walk(&text[..at], hint) {
                Err(error) if hint.take().is_some_and(|advice| advice == FLATTEN) => {
                    hint.set(Some(FLATTEN.into()));
                    return Err(error);
                }
                _ => {}
            }
        }
    }
    walk(text, hint)
}

fn walk(text: &str, hint: &Hint) -> Result<Shape, serde_yaml::Error> {
    let node = Node { depth: 0, weight: &Cell::new(0), hint, siblings: None };
    node.deserialize(serde_yaml::Deserializer::from_str(text))
}

struct Node<'a> {
    depth: usize,
    weight: &'a Cell<usize>,
    hint: &'a Hint,
    /// The keys before this one, if it is a key.
    siblings: Option<&'a mut HashSet<String>>,
}

impl<'a> Node<'a> {
    fn child(&self) -> Node<'a> {
        Node { depth: self.depth + 1, weight: self.weight, hint: self.hint, siblings: None }
    }

    fn refuse<T, E: Error>(&self, cause: String, hint: &str) -> Result<T, E> {
        self.hint.set(Some(hint.into()));
        Err(E::custom(cause))
    }

    fn count<E: Error>(&self, bytes: usize) -> Result<Shape, E> {
        self.weight.set(self.weight.get() + NODE_WEIGHT + bytes);
        if self.depth > MAX_DEPTH {
            self.refuse(format!("nested more than {MAX_DEPTH} levels deep"), FLATTEN)
        } else if self.weight.get() > MAX_WEIGHT {
            let cause = format!("the document expands to more than {} MB", MAX_WEIGHT >> 20);
            self.refuse(cause, "use fewer aliases, or fewer entries")
        } else {
            Ok(Shape::Filled)
        }
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Shape;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Shape, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! count_scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Shape, E> {
            self.visit_str(&value.to_string())
        }
    )*};
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    count_scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128) visit_f64(f64));

    fn visit_str<E: Error>(mut self, text: &str) -> Result<Shape, E> {
        if self.siblings.take().is_some_and(|keys| !keys.insert(text.to_owned())) {
            return self.refuse(format!("the key `{text}` is given twice"), "merge the two, or remove one");
        }
        self.count(text.len())
    }

    fn visit_unit<E: Error>(self) -> Result<Shape, E> {
        self.count(0).map(|_| Shape::Empty)
    }

    fn visit_none<E: Error>(self) -> Result<Shape, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Shape, A::Error> {
        self.count(0)?;
        while items.next_element_seed(self.child())?.is_some() {}
        Ok(Shape::Filled)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Shape, A::Error> {
        self.count(0)?;
        let mut keys = HashSet::new();
        while entries.next_key_seed(Node { siblings: Some(&mut keys), ..self.child() })?.is_some() {
            entries.next_value_seed(self.child())?;
        }
        Ok(Shape::Filled)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Shape, A::Error> {
        let (_, value) = tagged.variant_seed(self.child())?;
        value.newtype_variant_seed(self.child()).map(|_| Shape::Filled)
    }
}
