//! A layer between the parser and a type's `Deserialize` that respells struct keys and enum values
//! as the type has them. It wraps the parser as it streams, so errors keep their lines.

use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Unexpected, VariantAccess,
    Visitor,
};

use super::Hint;
use crate::domain::nearest;

type Names = &'static [&'static str];

/// Wraps each of serde's parts in turn, so that the layer reaches every nested value.
pub struct Lenient<'a, T> {
    inner: T,
    hint: &'a Hint,
    /// The keys of the struct, or the values of the enum, that is being read.
    names: Option<Names>,
}

impl<'a, T> Lenient<'a, T> {
    pub fn new(inner: T, hint: &'a Hint) -> Self {
        Self { inner, hint, names: None }
    }
}

macro_rules! forward_requests {
    ($($method:ident($($arg:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($arg: $type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.inner.$method($($arg,)* Lenient::new(visitor, self.hint))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Lenient<'_, D> {
    type Error = D::Error;

    forward_requests! {
        deserialize_any() deserialize_ignored_any() deserialize_identifier() deserialize_option()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_char() deserialize_str() deserialize_string()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(len: usize) deserialize_tuple_struct(name: &'static str, len: usize)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_str(Switch(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: Names,
        inner: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_struct(name, keys, Lenient { inner, hint: self.hint, names: Some(keys) })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        values: Names,
        inner: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_enum(name, values, Lenient { inner, hint: self.hint, names: Some(values) })
    }
}

macro_rules! forward_values {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        fn $method<E: Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.inner.$method($($value)?)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Lenient<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // serde would name the Rust type, which means nothing to the reader.
        match self.names {
            Some(names) => write!(f, "one of {}", names.join(", ")),
            None => self.inner.expecting(f),
        }
    }

    forward_values! {
        visit_bool(v: bool) visit_i64(v: i64) visit_u64(v: u64) visit_i128(v: i128) visit_u128(v: u128)
        visit_f64(v: f64) visit_str(v: &str) visit_borrowed_str(v: &'de str) visit_none() visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, value: D) -> Result<V::Value, D::Error> {
        self.inner.visit_some(Lenient::new(value, self.hint))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<V::Value, D::Error> {
        self.inner.visit_newtype_struct(Lenient::new(value, self.hint))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(Lenient::new(items, self.hint))
    }

    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(Lenient { inner, hint: self.hint, names: self.names })
    }

    fn visit_enum<A: EnumAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        self.inner.visit_enum(Lenient { inner, hint: self.hint, names: self.names })
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Lenient<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<S::Value, D::Error> {
        match self.names {
            Some(names) => value.deserialize_str(Name { seed: self.inner, names, hint: self.hint }),
            None => self.inner.deserialize(Lenient::new(value, self.hint)),
        }
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Lenient<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_element_seed(Lenient::new(seed, self.hint))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Lenient<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, inner: S) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(Lenient { inner, hint: self.hint, names: self.names })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(Lenient::new(seed, self.hint))
    }
}

impl<'de, 'a, A: EnumAccess<'de>> EnumAccess<'de> for Lenient<'a, A> {
    type Error = A::Error;
    type Variant = Lenient<'a, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, inner: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, rest) = self.inner.variant_seed(Lenient { inner, hint: self.hint, names: self.names })?;
        Ok((name, Lenient::new(rest, self.hint)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Lenient<'_, A> {
    type Error = A::Error;

    forward_requests!(tuple_variant(len: usize));

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(Lenient::new(seed, self.hint))
    }

    fn struct_variant<V: Visitor<'de>>(self, keys: Names, inner: V) -> Result<V::Value, A::Error> {
        self.inner.struct_variant(keys, Lenient { inner, hint: self.hint, names: Some(keys) })
    }
}

/// Reads one of `names`, whatever its case, and with `-` and `_` alike.
struct Name<'a, S> {
    seed: S,
    names: Names,
    hint: &'a Hint,
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Name<'_, S> {
    type Value = S::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "one of {}", self.names.join(", "))
    }

    fn visit_str<E: Error>(self, written: &str) -> Result<S::Value, E> {
        let plain = |name: &str| name.to_lowercase().replace('-', "_");
        let mut names = self.names.iter().copied();
        let exact = names.clone().find(|name| *name == written);
        let name = exact.or_else(|| names.find(|name| plain(name) == plain(written))).unwrap_or(written);
        self.seed.deserialize(StrDeserializer::<E>::new(name)).map_err(|_| {
            let known = format!("one of {}", self.names.join(", "));
            self.hint.set(Some(match nearest(written, self.names) {
                Some(near) => format!("did you mean {near}?"),
                None => format!("write {known}"),
            }));
            E::custom(format!("`{written}` is not known here"))
        })
    }
}

/// Reads a boolean in any of the words that people use for one.
struct Switch<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for Switch<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("true or false")
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<V::Value, E> {
        match word.to_lowercase().as_str() {
            "true" | "yes" | "on" => self.0.visit_bool(true),
            "false" | "no" | "off" => self.0.visit_bool(false),
            _ => Err(E::invalid_value(Unexpected::Str(word), &self)),
        }
    }
}
