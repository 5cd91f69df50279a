//! What a Mach-O file tells the linker and the runtime about itself.

use super::sections;
use crate::emit::Writer;

/// The system's name in a triple, and its platform on a device and in the simulator.
const PLATFORMS: [(&str, &str, &str); 9] = [
    ("macosx", "macos", "macos"),
    ("macos", "macos", "macos"),
    ("darwin", "macos", "macos"),
    ("ios", "ios", "iossimulator"),
    ("tvos", "tvos", "tvossimulator"),
    ("watchos", "watchos", "watchossimulator"),
    ("xros", "xros", "xrsimulator"),
    ("visionos", "xros", "xrsimulator"),
    ("driverkit", "driverkit", "driverkit"),
];

/// The oldest system that the code is for, if the triple has a version.
pub(super) fn build_version(triple: &str) -> Option<String> {
    let find = |word: &'_ str| PLATFORMS.iter().find(|row| word.starts_with(row.0));
    let (word, &(system, device, simulator)) = triple.split('-').find_map(|word| Some((word, find(word)?)))?;
    let mut numbers = word[system.len()..].split('.').map(|number| number.parse::<u8>().ok());
    let major = numbers.next()?.filter(|&major| major != 0)?;
    let [minor, patch] = [(); 2].map(|()| numbers.next().flatten().unwrap_or(0));
    let mut version = match (system, major) {
        // This is the kernel's version.
        ("darwin", ..20) => (10, major.saturating_sub(4), 0),
        ("darwin", 20..25) => (major - 9, 0, 0),
        ("darwin", _) => (major.saturating_add(1), 0, 0),
        _ => (major, minor, patch),
    };
    if device == "macos" && !triple.starts_with("x86") {
        // No earlier one runs on Apple's own chips.
        version = version.max((11, 0, 0));
    }
    let platform = match triple.rsplit('-').next()? {
        "macabi" => "macCatalyst",
        "simulator" => simulator,
        _ => device,
    };
    let (major, minor, patch) = version;
    Some(format!("{platform}, {major}, {minor}") + &if patch == 0 { String::new() } else { format!(", {patch}") })
}

pub(super) fn linker_options(out: &mut Writer) {
    for option in out.linker_options().iter().filter(|words| !words.is_empty()) {
        out.push("\t.linker_option ");
        for (index, word) in option.iter().enumerate() {
            out.push(if index == 0 { "" } else { ", " });
            out.string_literal(word);
        }
        out.push("\n");
    }
}

/// The module flags that make up the second word of the image's description, and the bit where each starts.
const IMAGE_FLAGS: [(&str, u32); 8] = [
    ("Objective-C Garbage Collection", 0),
    ("Objective-C GC Only", 0),
    ("Objective-C Is Simulated", 0),
    ("Objective-C Class Properties", 0),
    ("Objective-C Image Swift Version", 0),
    ("Swift ABI Version", 8),
    ("Swift Minor Version", 16),
    ("Swift Major Version", 24),
];

/// Objective-C's runtime reads the classes only of a file that has this.
pub(super) fn objective_c_image(out: &mut Writer) {
    let module = out.module;
    if !module.has_flag("Objective-C Image Info Section") {
        return;
    }
    let number = |key| module.flag_number(key).unwrap_or(0) as u32;
    sections::enter(out, "__DATA,__objc_imageinfo,regular,no_dead_strip");
    out.push("L_OBJC_IMAGE_INFO:\n");
    out.integer(4, &number("Objective-C Image Info Version"));
    out.integer(4, &IMAGE_FLAGS.iter().fold(0, |flags, &(key, bit)| flags | number(key) << bit));
}
