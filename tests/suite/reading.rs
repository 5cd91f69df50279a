//! Reading, printing and verifying IR. The inputs are in `tests/reading`.

use std::fs;

use passlens_check::interpret::{Limits, run_main};
use passlens_harness::process::expect_same_text;
use passlens_harness::root;
use passlens_ir::{Diagnostic, MAX_INPUT, MAX_NESTING, Position, parse, print};

fn input(name: &str) -> String {
    passlens::decode(fs::read(root().join("tests").join(name)).unwrap())
}

fn refusal(text: &str) -> Diagnostic {
    parse(text).err().unwrap_or_else(|| panic!("accepted:\n{text}"))
}

/// The file is the output of LLVM 22.
#[test]
fn prints_as_llvm_does() -> anyhow::Result<()> {
    let text = input("reading/syntax.ll");
    expect_same_text(&print::module(&parse(&text)?.module).text, &text)
}

#[test]
fn invalid_modules_get_their_line_and_cause() {
    for case in input("reading/invalid.ll").split("\n\n") {
        let marked = (1..).zip(case.lines()).find_map(|(line, text)| Some((line, text.split_once("; error: ")?.1)));
        let ((line, cause), error) = (marked.unwrap(), refusal(case));
        assert!(error.line == line && error.column > 0 && error.message.contains(cause), "{error} for:\n{case}");
    }
}

#[test]
fn pasted_text_is_read() {
    // Whether `main` can run here, and a part of each warning.
    let cases: &[(&str, bool, &[&str])] = &[
        ("alive2-several-pairs", false, &[]),
        ("chat-fence-nbsp-bom-crlf", true, &["fence"]),
        ("clang14-typed-pointers", true, &[]),
        ("godbolt-c-default-filters", true, &["`#1`, `#3`"]),
        ("kaleidoscope-repl", false, &["ignored the lines"]),
        ("lit-test-with-run-line", true, &[]),
        ("mac-arm64-clang-O0", false, &[]),
        ("rust-one-function", false, &["`#0`", "panic_bounds_check`, `@alloc_", "`!3`"]),
        ("rust-playground-main", false, &[]),
        ("teacher-edited-numbering", true, &["renumbered"]),
        ("windows-powershell-utf16", true, &[]),
    ];
    for &(name, runs, expected) in cases {
        let parsed =
            parse(&input(&format!("reading/pasted/{name}.ll"))).unwrap_or_else(|error| panic!("{name}: {error}"));
        let warnings = &parsed.warnings;
        let as_expected = warnings.iter().zip(expected).all(|(warning, part)| warning.message.contains(part));
        assert!(as_expected && warnings.len() == expected.len(), "{name}: {warnings:?}");
        assert!(parsed.module.definitions().next().is_some(), "{name}");
        if runs {
            assert_eq!(run_main(&parsed.module, Limits::default()).exit_status().ok(), Some(42), "{name}");
        }
    }
}

/// Every word gets a colour, also in strings and comments, and the sigils get their own.
fn coloured(text: &str) -> String {
    let words = text.split_inclusive([' ', '%', '"']);
    words.map(|word| format!("\x1b[1;38;5;208m\x1b[K{word}\x1b(B\x1b[m")).collect()
}

#[test]
fn colour_codes_and_carriage_returns_change_nothing() {
    let forms: [fn(&str) -> String; 4] = [
        coloured,
        |text| text.replace('\n', "\r"),
        |text| text.replacen('\n', "\r", 2),
        |text| coloured(text).replace('\n', "\r"),
    ];
    let read = |text: &str| {
        let module = parse(text).unwrap().module;
        let lines: Vec<_> = module.globals().map(|(_, global)| module.ctx.origin_line(global.origin)).collect();
        (print::module(&module).text, lines)
    };
    let valid = input("reading/syntax.ll");
    let invalid = "; a \"comment\ndefine i8 @f(i8 %x) {\n  %y = add i8 %x 17\n  ret i8 %y\n}\n";
    for form in forms {
        assert_eq!(read(&form(&valid)), read(&valid));
        let (text, error) = (form(invalid), refusal(&form(invalid)));
        assert_eq!((error.line, error.message.as_str()), (3, "expected `,`, found `17`"));
        let line = text.split(['\r', '\n']).nth(2).unwrap();
        assert_eq!(&line[error.column as usize - 1..][..error.length as usize], "17");
    }
}

#[test]
fn control_characters_stay_in_strings_and_are_named_elsewhere() {
    let module = parse("@red = constant [6 x i8] c\"\x1b[31m\r\"\n@g = global i8 0\n").unwrap().module;
    assert!(print::module(&module).text.contains(r#"c"\1B[31m\0D""#));
    assert!(refusal("@g = global i8 \x1b]0").message.ends_with("the control character U+001B"));
}

#[test]
fn an_empty_text_gets_no_advice_about_compilers() {
    for text in ["", " \n", "; to do\n"] {
        let messages: Vec<_> = parse(text).unwrap().warnings.into_iter().map(|note| note.message).collect();
        assert_eq!(messages, ["there is no IR here yet"]);
    }
}

#[test]
fn other_text_is_named() {
    let pasted = |name| input(&format!("reading/pasted/{name}"));
    let cases = [
        (pasted("godbolt-cpp-demangled.ll"), 3, "demangled", Some("demangled")),
        (pasted("tutorial-llvm-3.4-syntax.ll"), 10, "LLVM 3.6 or older", None),
        (pasted("opt-print-after-all.log"), 0, "log of LLVM's passes", Some("log")),
        ("#include <stdio.h>\nint main(void) { return 0; }\n".into(), 0, "C or C++ source", Some("not-ir")),
        ("pub fn f(x: u32) -> u32 { x }\n".into(), 0, "Rust source", Some("not-ir")),
        (passlens::decode(b"BC\xc0\xde\x35\x14\0\0".into()), 0, "bitcode", Some("bitcode")),
        ("%y = add i32 %x, 1\nret i32 %y\n".into(), 1, "outside any function", None),
    ];
    for (text, line, what, code) in cases {
        let error = refusal(&text);
        assert!(error.message.contains(what) && error.help.is_some(), "{error}");
        assert_eq!((error.line, error.code), (line, code), "{error}");
    }
}

#[test]
fn limits_are_named() {
    assert!(refusal(&" ".repeat(MAX_INPUT + 1)).message.contains("32 MiB"));
    let nestings: [fn(usize) -> String; 4] = [
        |depth| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth)),
        |depth| format!("@g = global ptr {}@g{}", "getelementptr (i8, ptr ".repeat(depth), ", i8 1)".repeat(depth)),
        |depth| format!("!0 = {}{}", "!{".repeat(depth), "}".repeat(depth)),
        |depth| {
            (0..depth).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect::<String>()
                + &format!("%t{depth} = type opaque")
        },
    ];
    for nested in nestings {
        let deepest = parse(&nested(MAX_NESTING as usize)).unwrap().module;
        parse(&print::module(&deepest).text).unwrap();
        for depth in [MAX_NESTING as usize + 1, 20_000] {
            assert!(refusal(&nested(depth)).message.contains("256 levels"));
        }
    }
}

#[test]
fn stable_listings_keep_numbers_and_origins() {
    let text = "define i8 @f(i8 %0) {\n  %2 = add i8 %0, 1\n  %3 = mul i8 %0, 3\n  ret i8 %3\n}\n";
    let mut module = parse(text).unwrap().module;
    let id = module.find("f").unwrap();
    module.edit_body(id, |body, _| {
        let insts: Vec<_> = body.all_insts().collect();
        body.erase(insts[0]);
        body.insert(Position::Before(insts[1]), body[insts[1]].clone());
    });
    let listing = print::function(&module, id);
    let origins = listing.structure().lines.into_iter().map(|line| module.ctx.origin_line(line.subject.origin));
    let lines: Vec<_> = listing.text.lines().zip(origins).collect();
    assert_eq!(lines[1..4], [("  %v3 = mul i8 %0, 3", 3), ("  %3 = mul i8 %0, 3", 3), ("  ret i8 %3", 4)]);
    assert!(print::module(&module).text.contains("  %2 = mul i8 %0, 3\n  %3 = mul i8 %0, 3\n"));
}

/// Mutated text is refused, or gives a module that prints as text that reads back the same.
#[test]
fn mutated_text_never_panics() {
    let names = [
        "reading/syntax.ll",
        "files/read/old-intrinsics.ll",
        "files/read/old-constant-expressions.ll",
        "files/read/cut-out.ll",
    ];
    let mut samples = names.map(input).to_vec();
    samples.extend(input("reading/invalid.ll").split("\n\n").map(str::to_owned));
    let pieces: Vec<Vec<&str>> =
        samples.iter().map(|text| text.split_inclusive([' ', '\n', '(', ')', ',']).collect()).collect();
    let everything = pieces.concat();
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let rounds = std::env::var("MUTATIONS").map_or(5000, |count| count.parse().unwrap());
    let mut accepted = 0;
    for round in 0..rounds {
        let mut mutant = pieces[below(if round % 2 == 0 { names.len() } else { pieces.len() })].clone();
        for _ in 0..=below(2) {
            let (at, other) = (below(mutant.len()), below(mutant.len()));
            match below(5) {
                0 => mutant[at] = "",
                1 => mutant[at] = mutant[other],
                2 => mutant[at] = everything[below(everything.len())],
                3 => mutant.insert(at, everything[below(everything.len())]),
                _ => {
                    mutant[at] =
                        ["0 ", "-1 ", "4294967296 ", "\"", "é", "i1 ", "ptr ", "poison,", "{} ", "token "][below(10)]
                }
            }
        }
        let text = mutant.concat();
        let outcome = std::panic::catch_unwind(|| {
            let module = parse(&text).ok()?.module;
            parse(&print::module_stable(&module).text).unwrap();
            let printed = print::module(&module).text;
            let again = print::module(&parse(&printed).unwrap().module).text;
            assert_eq!(again.lines().count(), printed.lines().count());
            Some(())
        });
        accepted += outcome.unwrap_or_else(|_| panic!("round {round}:\n{text}")).iter().count();
    }
    assert!(accepted > rounds / 50, "only {accepted} mutants were valid");
}
