//! What a worker sends the page travels as bytes, since a JavaScript object is slow to make, copy and read.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).unwrap_or_else(|_| unreachable!("messages are plain data"))
}

/// The bytes do not name their type, so both sides must come from one build.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
