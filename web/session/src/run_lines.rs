//! Reads the `RUN:` lines of a pasted LLVM test as settings.

use passlens_protocol::{Catalogue, RunLine, Settings, words};

const MAX_RUN_LINES: usize = 8;
/// Flags that say where the output goes, or ask for checks or for what the page shows anyway.
const HARMLESS: &str = "S o verify-machineinstrs verify-each disable-output pass-remarks pass-remarks-missed \
    pass-remarks-analysis print-after-all print-before-all print-after print-before print-changed print-module-scope \
    filter-print-funcs";

pub fn find(input: &str, catalogue: fn() -> Catalogue) -> Vec<RunLine> {
    // This runs at every keystroke, and searching is far quicker than cutting into lines.
    if !input.contains("RUN:") {
        return Vec::new();
    }
    let catalogue = &catalogue();
    let mut commands = words::lines(input).zip(1..).filter_map(|(line, number)| {
        Some((line.trim_start().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']).strip_prefix("RUN:")?, number))
    });
    let mut found = Vec::new();
    while let Some((first, number)) = commands.next().filter(|_| found.len() < MAX_RUN_LINES) {
        let mut command = first.trim().to_owned();
        while let Some(start) = command.strip_suffix('\\') {
            command = format!("{start}{}", commands.next().map_or("", |(rest, _)| rest.trim_end()));
        }
        found.extend(read_command(&command, number, catalogue));
    }
    found
}

#[inline(never)] // Loads on first use.
fn read_command(command: &str, line: u32, catalogue: &Catalogue) -> Option<RunLine> {
    let words = shlex::split(command)?;
    let mut words = words.iter().map(String::as_str).take_while(|word| *word != "|");
    let tool = words.next().filter(|tool| matches!(*tool, "opt" | "llc"))?;
    let mut run = RunLine { line, command: tool.to_owned(), settings: Settings::default(), ignored: Vec::new() };
    let mut passes = Vec::new();
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        let (key, value) = flag.split_once('=').map_or((flag, None), |(key, value)| (key, Some(value)));
        if !word.starts_with('-') || key.is_empty() || HARMLESS.split(' ').any(|harmless| harmless == key) {
            continue;
        }
        let takes_value = matches!(key, "passes" | "p" | "mtriple" | "mcpu") || key.starts_with("force-vector-");
        let value = value.or_else(|| takes_value.then(|| words.next())?);
        let spelt = value.map_or_else(|| format!("-{key}"), |value| format!("-{key}={value}"));
        match (key, value) {
            ("passes" | "p", Some(pipeline)) => passes.push(pipeline.to_owned()),
            ("mtriple", Some(triple)) => run.settings.target = Some(triple.to_owned()),
            ("mcpu", Some(cpu)) => run.settings.cpu = Some(cpu.to_owned()),
            ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz", None) if tool == "opt" => passes.push(format!("default<{key}>")),
            (_, None) if catalogue.passes.iter().any(|pass| pass.optional && pass.name == key) => {
                passes.push(key.to_owned());
            }
            _ if run.settings.follow_vector_option(&spelt) => {}
            _ => {
                run.ignored.push(word.to_owned());
                continue;
            }
        }
        run.command += &format!(" {spelt}");
    }
    run.settings.passes = Some(if passes.is_empty() { "none".to_owned() } else { passes.join(",") });
    Some(run)
}

#[test]
fn flags_become_settings_or_are_named() {
    let input =
        "; RUN: opt < %s -passes='a<b>,c' -S \\\n; RUN:   -odd=1 | FileCheck -x\n; RUN: llc -mtriple bpfel %s -o -";
    let lines = find(input, Catalogue::default);
    assert_eq!(lines[0].settings.passes.as_deref(), Some("a<b>,c"));
    assert_eq!(lines[0].ignored, ["-odd=1"]);
    assert_eq!((lines[1].line, lines[1].command.as_str()), (3, "llc -mtriple=bpfel"));
    assert_eq!(lines[1].settings.passes.as_deref(), Some("none"));
}

#[test]
fn the_vectorisers_flags_are_followed() {
    let input = "; RUN: opt -O2 -force-vector-width 4 -vectorize-slp=false -pass-remarks=.* -force-vector-interleave=2";
    let run = &find(input, Catalogue::default)[0];
    assert_eq!(
        run.settings.vector_options().join(" "),
        "-force-vector-width=4 -force-vector-interleave=2 -vectorize-slp=false"
    );
    assert!(run.ignored.is_empty());
}
