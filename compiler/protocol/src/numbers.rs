//! A long list of numbers that is read where it lies, so that receiving it takes one copy and no loop.

use std::fmt;
use std::ops::Range;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Four bytes each, the lowest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbers(Vec<u8>);

impl Numbers {
    pub fn push(&mut self, number: u32) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    pub fn len(&self) -> usize {
        self.0.len() / 4
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<u32> {
        self.0.as_chunks().0.get(index).map(|&bytes| u32::from_le_bytes(bytes))
    }

    /// Takes the numbers for the ends of stretches that follow each other from 0.
    #[inline(always)]
    pub fn stretch(&self, index: usize) -> Option<Range<usize>> {
        let start = if index == 0 { 0 } else { self.get(index - 1)? };
        Some(start as usize..self.get(index)? as usize)
    }
}

impl Serialize for Numbers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Bytes)
    }
}

struct Bytes;

impl Visitor<'_> for Bytes {
    type Value = Numbers;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Numbers, E> {
        Ok(Numbers(bytes.to_vec()))
    }
}
