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

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<u32>>, D::Error> {
    let numbers = |lines: &str| lines.split(',').filter_map(|line| line.parse().ok()).collect();
    Ok(String::deserialize(deserializer)?.split_terminator(';').map(numbers).collect())
}
