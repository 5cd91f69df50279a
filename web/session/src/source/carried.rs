//! IR that travels with its source, so that the readers of an embed need no clang.
//!
//! Each module follows a stamp of the source and the settings that it was made from. Whoever changes either by hand
//! gets clang's answer, and never the IR of another program. Published pages hold these stamps, so their form is fixed.

use passlens_protocol::{Language, Settings, words};

const STAMP_START: &str = "; made from ";

/// A comment of one line, with the 64-bit FNV-1a hash.
pub fn stamp(source: &str, settings: &Settings) -> String {
    let level = settings.level().or(settings.level_in_flags());
    let choices = [
        settings.lang.map(Language::key),
        settings.flags.as_deref(),
        settings.target.as_deref(),
        settings.cpu.as_deref(),
        level,
    ];
    let lines = choices.into_iter().map(Option::unwrap_or_default).chain(words::lines(source.trim_end()));
    let bytes = lines.flat_map(|line| line.bytes().chain([b'\n']));
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{STAMP_START}{hash:016x}\n")
}

pub fn find<'a>(carried: &'a str, stamp: &str) -> Option<&'a str> {
    let (_, rest) = carried.split_once(stamp)?;
    Some(rest.find(&format!("\n{STAMP_START}")).map_or(rest, |end| &rest[..=end]))
}

#[test]
fn a_module_is_found_only_for_its_own_source_and_settings() {
    let plain = Settings { lang: Some(Language::C), ..Settings::default() };
    let for_arm = Settings { target: Some("arm".into()), ..plain.clone() };
    let carried =
        format!("{}first\n{}second\n", stamp("int a;\r\nint b;\r\n", &plain), stamp("int a;\nint b;", &for_arm));
    assert_eq!(find(&carried, &stamp("int a;\nint b;", &plain)), Some("first\n"));
    assert_eq!(find(&carried, &stamp("int a;\nint b;", &for_arm)), Some("second\n"));
    assert_eq!(find(&carried, &stamp("int a;\nint c;", &plain)), None);
    assert_eq!(stamp("", &Settings::default()), "; made from 1536b0c286f2156a\n");
}
