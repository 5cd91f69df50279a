//! Any fragment opens or is refused, and one that opens can be shared again.
#![no_main]

use passlens_protocol::Link;

libfuzzer_sys::fuzz_target!(|fragment: &str| {
    if let Ok(link) = Link::decode(fragment) {
        assert_eq!(Link::decode(&link.encode()).ok(), Some(link));
    }
});
