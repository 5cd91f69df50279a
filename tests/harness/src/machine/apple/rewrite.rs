//! Turns assembly for Mach-O, ours or LLVM's, into the same code for ELF.

/// What only Apple's linker reads.
const DROPPED: &str = ".build_version .subsections_via_symbols .loh .data_region .end_data_region .no_dead_strip \
                       .alt_entry .linker_option";

/// The longest first. A thread-local variable's descriptor is reached like any other data of another library.
const ARM_RELOCATIONS: [(&str, &str); 6] = [
    ("@TLVPPAGEOFF", ":got_lo12:"),
    ("@GOTPAGEOFF", ":got_lo12:"),
    ("@TLVPPAGE", ":got:"),
    ("@GOTPAGE", ":got:"),
    ("@PAGEOFF", ":lo12:"),
    ("@PAGE", ""),
];

pub(super) fn for_elf(assembly: &str, is_arm: bool) -> String {
    // The symbols that tables reach through a pointer, which on Mach-O the linker makes.
    let mut pointers = Vec::new();
    let mut text = String::new();
    for line in assembly.lines().map(|line| without_comment(line, if is_arm { ";" } else { "##" }).trim()) {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let fields: Vec<&str> = rest.split(',').map(str::trim).collect();
        let mut pointer_to = |symbol: &str| {
            pointers.push(symbol.to_owned());
            format!(".Lpointer{}", pointers.len() - 1)
        };
        text += &match (word, &fields[..]) {
            _ if DROPPED.split(' ').any(|dropped| dropped == word) => continue,
            (".ascii" | ".asciz" | ".file", _) => line.into(),
            (".section", [segment, name, kinds @ ..]) => section(segment, name, kinds),
            (".private_extern", _) => format!(".hidden {rest}"),
            (".weak_definition" | ".weak_def_can_be_hidden" | ".weak_reference", _) => format!(".weak {rest}"),
            (".comm", [name, size, align]) => format!(".comm {name}, {size}, 1 << {align}"),
            (".zerofill", [_, _, name, size, align @ ..]) | (".tbss", [name, size, align @ ..]) => {
                let align = align.first().unwrap_or(&"0");
                format!(".pushsection .bss\n.p2align {align}\n{name}:\n.zero {size}\n.popsection")
            }
            (".cfi_personality", [encoding, routine]) => format!("{word} {encoding}, {}", pointer_to(routine)),
            (".long", _) if let Some((symbol, _)) = rest.split_once("@GOT") => {
                format!(".long {}-.", pointer_to(symbol))
            }
            _ if is_arm => with_prefixed_relocation(line),
            _ => line.replace("@TLVP", "@GOTPCREL"),
        };
        text.push('\n');
    }
    text += ".data\n.p2align 3\n";
    text.extend(pointers.iter().enumerate().map(|(index, symbol)| format!(".Lpointer{index}: .quad {symbol}\n")));
    text + ".section .note.GNU-stack,\"\",@progbits\n"
}

fn without_comment<'a>(line: &'a str, mark: &str) -> &'a str {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (position, character) in line.char_indices() {
        if !is_quoted && line[position..].starts_with(mark) {
            return &line[..position];
        }
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
    }
    line
}

fn section(segment: &str, name: &str, kinds: &[&str]) -> String {
    match (segment, name) {
        _ if name == "__text" || kinds.contains(&"pure_instructions") => ".text".into(),
        (_, "__mod_init_func") => ".section .init_array".into(),
        (_, "__mod_term_func") => ".section .fini_array".into(),
        ("__DWARF", _) => format!(".section .{}", name.trim_start_matches('_')),
        ("__TEXT", _) => ".section .rodata".into(),
        _ => ".data".into(),
    }
}

/// `_x@PAGEOFF` becomes `:lo12:_x`.
fn with_prefixed_relocation(line: &str) -> String {
    let found = ARM_RELOCATIONS.iter().find_map(|&(suffix, prefix)| Some((line.split_once(suffix)?, prefix)));
    let Some(((before, after), prefix)) = found else { return line.into() };
    let start = before.find('"').or(before.rfind([' ', '\t']).map(|space| space + 1)).unwrap_or(0);
    format!("{}{prefix}{}{after}", &before[..start], &before[start..])
}
