//! Text as people paste it: finding the IR in it, or saying what it is instead.

use std::borrow::Cow;

use super::lexer::{Kind, Token, is_blank};
use super::{Parser, Result};
use crate::syntax::{TAIL_WORDS, meaning};
use crate::{Diagnostic, Op};

const FROM_C: &str = "get IR with `clang -S -emit-llvm -O2 -Xclang -disable-llvm-passes file.c`";

const AS_SOURCE: &str = "name its language (`-x c` on the command line, `lang` elsewhere), or get IR with \
                         `clang -S -emit-llvm -O2 -Xclang -disable-llvm-passes file.c`";

fn trimmed(line: &str) -> &str {
    line.trim_matches(is_blank)
}

fn starts_with_any(line: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| line.starts_with(prefix))
}

/// Where `define` or `declare` starts a function on this line.
fn function_start(line: &str) -> Option<usize> {
    let start = line.find("define").or_else(|| line.find("declare"))?;
    let rest = line[start..].trim_start_matches(|c: char| c.is_ascii_alphabetic());
    (rest.starts_with(is_blank) && rest.split_once('@')?.1.contains('(')).then_some(start)
}

fn is_ir(line: &str) -> bool {
    let line = trimmed(line);
    function_start(line) == Some(0)
        || starts_with_any(line, &["@", "%", "!", "target ", "attributes #", "source_filename"]) && line.contains('=')
}

/// Magic numbers are matched by their ASCII parts, since the rest did not survive decoding.
pub(super) fn refuse_binary(text: &str) -> std::result::Result<(), Diagnostic> {
    let head: String = text.chars().take(32).collect();
    let has_magic = |at: usize| head[at..].starts_with("BC") && head[at + 2..].starts_with(|c: char| !c.is_ascii());
    let is_wrapped = head.contains("\u{17}\u{b}");
    if has_magic(0) || is_wrapped {
        let message = "this is LLVM bitcode, and passlens reads textual IR";
        return Err(Diagnostic::error(message)
            .with_help("turn it into text with `llvm-dis file.bc`")
            .with_code("bitcode"));
    }
    if starts_with_any(&head, &["\u{7f}ELF", "!<arch>", "\0asm"]) || head.contains("\0\0\0") && !head.starts_with(';') {
        return Err(Diagnostic::error("this is a binary file, not LLVM IR").with_help(FROM_C).with_code("not-ir"));
    }
    Ok(())
}

/// Blanks everything outside the Markdown fences that hold IR, so that lines keep their numbers.
pub(super) fn inside_fences<'a>(text: &'a str, warnings: &mut Vec<Diagnostic>) -> Cow<'a, str> {
    let is_fence = |line: &str| starts_with_any(trimmed(line), &["```", "~~~"]);
    let has = |mark: char| text.match_indices(mark).any(|(at, _)| text[at..].chars().take(3).eq([mark; 3]));
    if !has('`') && !has('~') {
        return Cow::Borrowed(text);
    }
    let lines: Vec<&str> = text.split('\n').collect();
    let parts: Vec<&[&str]> = lines.split(|line| is_fence(line)).collect();
    let has_ir = |part: &[&str]| part.iter().any(|line| is_ir(line));
    // A selection can miss the opening fence, and then the IR is what comes first.
    let inside = usize::from(parts.iter().skip(1).step_by(2).any(|part| has_ir(part)));
    let mut code = String::with_capacity(text.len());
    let (mut first_line, mut line_count) = (None, 0);
    for (index, part) in parts.iter().enumerate() {
        let is_kept = index % 2 == inside && has_ir(part);
        first_line = first_line.or(is_kept.then_some(line_count.max(1)));
        for line in *part {
            code.push_str(if is_kept { line } else { "" });
            code.push('\n');
        }
        code.push('\n');
        line_count += part.len() as u32 + 1;
    }
    let Some(line) = first_line.filter(|_| parts.len() > 1) else { return Cow::Borrowed(text) };
    warnings.push(Diagnostic::warning("only the text inside the Markdown fence was read").at(line, 0, 0));
    Cow::Owned(code)
}

/// Gives a message about a whole line the columns of that line's text.
pub(super) fn underline(text: &str, error: Diagnostic) -> Diagnostic {
    if error.column != 0 {
        return error;
    }
    let line = error.line;
    let Some(text) = line.checked_sub(1).and_then(|index| text.split('\n').nth(index as usize)) else { return error };
    let indent = text.chars().take_while(|&c| is_blank(c)).count();
    error.at(line, indent as u32 + 1, trimmed(text).chars().count() as u32)
}

/// Replaces a syntax error by a better message, if the text is something that we recognise.
pub(super) fn explain(text: &str, error: Diagnostic) -> Diagnostic {
    let lines = || text.lines().map(trimmed);
    let is_banner = |line: &str| line.trim_start_matches([';', '#', ' ']).starts_with("*** IR Dump ");
    if lines().filter(|line| is_banner(line)).count() > 1 {
        return Diagnostic::error("this is a log of LLVM's passes, not one module")
            .with_help("copy the text between two `*** IR Dump` lines")
            .with_code("log");
    }
    if !lines().any(is_ir)
        && let Some((what, help)) = other_language(text)
    {
        return Diagnostic::error(format!("this looks like {what}, not LLVM IR")).with_help(help).with_code("not-ir");
    }
    if lines().nth((error.line as usize).saturating_sub(1)).is_some_and(has_demangled_name) {
        let message = "the names here have been demangled, which leaves them without the quotes that they need".into();
        let help = "in Compiler Explorer, switch off \"Demangle Symbols\" and copy the IR again";
        return Diagnostic { message, ..error }.with_help(help).with_code("demangled");
    }
    error
}

fn other_language(text: &str) -> Option<(&'static str, &'static str)> {
    let any = |test: &dyn Fn(&str) -> bool| text.lines().map(trimmed).any(test);
    let starts = |prefixes: &[&str]| any(&|line| starts_with_any(line, prefixes));
    if starts(&["fn ", "pub fn ", "#[", "use std", "impl "]) {
        Some(("Rust source", "get IR with `rustc --crate-type=lib --emit=llvm-ir file.rs`"))
    } else if starts(&[".text", ".globl", ".section", ".file", ".intel_syntax", "mov", "push"]) {
        Some(("assembly", FROM_C))
    } else if starts(&["#include", "#define", "int ", "void ", "template", "struct ", "static ", "unsigned "])
        || any(&|line| line.ends_with(");") || line.contains("return ") && line.contains(';'))
    {
        Some(("C or C++ source", AS_SOURCE))
    } else {
        None
    }
}

/// An unquoted global whose name goes on with C++ or Rust punctuation, or has two parameter lists.
fn has_demangled_name(line: &str) -> bool {
    line.match_indices(['@', '$']).any(|(at, _)| {
        let rest = line[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let after_list = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or("", |(_, after)| after);
        starts_with_any(rest, &["::", "<", " for "])
            || starts_with_any(after_list, &["(", " = comdat"])
            || line[at + 1..].starts_with("operator ")
    })
}

impl Parser<'_> {
    /// Skips a line between entities that is no IR at all, such as a prompt or a sentence.
    pub(super) fn skip_chatter(&mut self) -> Result<()> {
        let token = self.token;
        let line = self.text[token.start as usize..].split('\n').next().unwrap_or("");
        let is_instruction = Op::from_name(self.word).is_some() || meaning(TAIL_WORDS, self.word).is_some();
        let starts_line = token.line > self.previous.line;
        let function = function_start(line).filter(|&start| start > 0);
        if starts_line && is_instruction && function.is_none() {
            return self.outside_function(token);
        }
        let could_be_ir = !matches!(token.kind, Kind::Word | Kind::Label | Kind::Invalid | Kind::Dots)
            && !starts_with_any(line, &["#", ">", "-", "=", "* ", "//"])
            || line.contains(" @")
            || line.starts_with(['"', '%', '@']);
        if !starts_line || could_be_ir && function.is_none() {
            return self.expected("`define`, `declare`, or the definition of a global, type or metadata");
        }
        self.ignored_lines.push(token.line);
        self.lexer.seek(token.start as usize + function.unwrap_or(line.len()), token.line);
        self.advance();
        Ok(())
    }

    pub(super) fn outside_function<T>(&self, token: Token) -> Result<T> {
        let help = "put instructions between `define i32 @f(i32 %x) {` and `}`, with a parameter for each value \
                    that they use, and end them with `ret`";
        self.fail_with_help(token, "this instruction is outside any function", help)
    }

    pub(super) fn ancient_syntax<T>(&self, token: Token, help: &str) -> Result<T> {
        self.fail_with_help(token, "this is the syntax of LLVM 3.6 or older", help)
    }

    pub(super) fn report_no_functions(&mut self, entities: usize) {
        if entities == 0 {
            let help = "write a function, such as `define i32 @f(i32 %x) { ret i32 %x }`";
            self.warnings.push(Diagnostic::notice("there is no IR here yet").with_help(help).with_code("no-functions"));
        } else if self.definitions.is_empty() {
            let help = "compilers leave out what nothing uses: in Rust, mark a `pub fn` with `#[unsafe(no_mangle)]`; \
                        in C or C++, do not make the function `static` or `inline`";
            let warning = Diagnostic::warning("this module defines no functions");
            self.warnings.push(warning.with_help(help).with_code("no-functions"));
        }
    }

    pub(super) fn report_oddities(&mut self, entities: usize) -> Result<()> {
        if let Some(&line) = self.ignored_lines.first() {
            if entities == 0 {
                let error = Diagnostic::error("this is not LLVM IR").with_help(FROM_C).with_code("not-ir");
                return Err(Box::new(error.at(line, 0, 0)));
            }
            let lines = super::missing::some_of(self.ignored_lines.iter().map(u32::to_string));
            self.warnings
                .push(Diagnostic::warning(format!("ignored the lines that are not IR: {lines}")).at(line, 0, 0));
        }
        if let Some(token) = self.misnumbered {
            let message = format!("{} is out of order, so the unnamed values were renumbered", self.quote(token));
            self.warnings.push(self.locate(token, Diagnostic::warning(message)));
        }
        Ok(())
    }
}
