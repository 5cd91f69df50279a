//! A listing's origins travel as one string, `3,4;;7;`, since a message with an array for each line is slow to copy.

use std::fmt::Write;

use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(origins: &[Vec<u32>], serializer: S) -> Result<S::Ok, S::Error> {
    let mut text = String::new();
    for lines in origins {
        for (index, line) in lines.iter().enumerate() {
            _ = write!(text, "{}{line}", if index == 0 { "" } else { "," });
        }
        text.push(';');
    }
    serializer.serialize_str(&text)
}

/// A plain loop, because the page is built for size, where splitting and parsing take several milliseconds a step.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<u32>>, D::Error> {
    let (mut origins, mut lines, mut line) = (Vec::new(), Vec::new(), 0);
    for &byte in String::deserialize(deserializer)?.as_bytes() {
        if byte.is_ascii_digit() {
            line = 10 * line + u32::from(byte - b'0');
            continue;
        }
        if line != 0 {
            lines.push(std::mem::take(&mut line));
        }
        if byte == b';' {
            origins.push(std::mem::take(&mut lines));
        }
    }
    Ok(origins)
}
