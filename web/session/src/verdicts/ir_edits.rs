//! Finds where `noalias` and `fast` go in the text of IR.

use passlens_protocol::{Insertion, words};

use super::{Token, enclosed, sole};

const MAX_HEADER_LINES: usize = 256;
const FLOAT_OPERATIONS: &[&str] = &["fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fcmp"];
/// These take the flags if their result is a float.
const ANY_TYPE_OPERATIONS: &[&str] = &["call", "select", "phi"];
const FLOAT_TYPES: &[&str] = &["half", "bfloat", "float", "double", "fp128", "x86_fp80"];

/// Without comments.
fn tokens_of((line, number): (&str, u32)) -> impl Iterator<Item = Token<'_>> {
    let token = move |range: std::ops::Range<usize>| Token { start: range.start, word: &line[range], line, number };
    words::ranges(line).map(token).take_while(|token| token.word != ";")
}

/// `None` unless each parameter is found in the definition that starts on this line.
pub fn noalias(text: &str, first_line: u32, names: &[String]) -> Option<Vec<Insertion>> {
    let lines = words::lines(text).zip(1..).skip((first_line as usize).checked_sub(1)?);
    let tokens: Vec<_> = lines.take(MAX_HEADER_LINES).flat_map(tokens_of).collect();
    sole(tokens.iter().filter(|token| token.number == first_line && token.word == "define"))?;
    let name = tokens.iter().position(|token| token.word.starts_with('@')).filter(|_| tokens[0].word == "define")?;
    let list = &tokens[name + 1..];
    let (inside, _) = enclosed(list).filter(|_| list[0].word == "(")?;
    let insertion = |name: &String| {
        let mut parameters = inside.split(|&index| list[index].word == ",");
        let found = parameters.find(|words| matches!(words, [_, .., last] if list[*last].word == name))?;
        let token = list[*found.last()?];
        // A type such as `i32*` may end right before the name.
        let gap = if token.line[..token.start].ends_with(|last: char| !last.is_whitespace()) { " " } else { "" };
        Some(token.insert_before(format!("{gap}noalias ")))
    };
    names.iter().map(insertion).collect()
}

/// For each of these lines that holds a float operation without the flag.
pub fn fast(text: &str, lines: &[u32]) -> Vec<Insertion> {
    let insertion = |line: (&str, u32)| {
        let tokens: Vec<_> =
            tokens_of(line).filter(|token| !matches!(token.word, "tail" | "musttail" | "notail")).collect();
        let [_, equals, opcode, rest @ ..] = &tokens[..] else { return None };
        let is_float = FLOAT_OPERATIONS.contains(&opcode.word) || gives_float(opcode.word, rest);
        let has_flag = rest.iter().any(|token| token.word == "fast");
        (equals.word == "=" && is_float && !has_flag).then(|| opcode.insert_after(" fast".to_owned()))
    };
    words::lines(text).zip(1..).filter(|(_, number)| lines.contains(number)).filter_map(insertion).collect()
}

fn gives_float(opcode: &str, rest: &[Token]) -> bool {
    // A select's type comes after its condition.
    let condition = if opcode == "select" { rest.iter().position(|token| token.word == ",") } else { Some(0) };
    let words = rest[condition.unwrap_or(rest.len())..].iter().map(|token| token.word);
    let head: Vec<_> = words.take_while(|word| !word.starts_with(['%', '@', '[', '{']) && *word != "ptr").collect();
    let is_float = head.iter().find(|word| is_type(word)).is_some_and(|word| FLOAT_TYPES.contains(word));
    ANY_TYPE_OPERATIONS.contains(&opcode) && is_float && !head.contains(&"*")
}

fn is_type(word: &str) -> bool {
    FLOAT_TYPES.contains(&word) || word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::super::applied;
    use super::*;

    fn marked(text: &str, names: &[&str]) -> Option<String> {
        Some(applied(text, noalias(text, 1, &names.iter().map(|&name| name.into()).collect::<Vec<_>>())?))
    }

    #[test]
    fn noalias_goes_before_the_name() {
        let text = "define void @\"f(%a)\"(ptr byval(%a) %\"é\", ; ptr %a)\n    ptr align 4 %a, i32*%b) {";
        let expected =
            "define void @\"f(%a)\"(ptr byval(%a) %\"é\", ; ptr %a)\n    ptr align 4 noalias %a, i32* noalias %b) {";
        assert_eq!(marked(text, &["%a", "%b"]).as_deref(), Some(expected));
    }

    #[test]
    fn a_parameter_that_is_not_spelt_out_gets_no_edit() {
        assert_eq!(marked("define void @f(ptr, ptr %a) {\n call void @g(ptr %0)", &["%a", "%0"]), None);
        assert_eq!(marked("define void @f(%a, ptr %b) {", &["%a"]), None);
        assert_eq!(marked("define void @f(ptr %a) { ret void } define void @g(ptr %a) {", &["%a"]), None);
    }

    #[test]
    fn fast_goes_only_where_it_is_valid() {
        let changed = [
            "%a = fadd§ nsz float %x, %y",
            "%b = tail call§ double @f(i32 1)",
            "%c = select§ i1 %p, float %x, float %y",
        ];
        let left = [
            "%d = load float, ptr %p",
            "%e = call i32 (float) @g(float %x)",
            "%f = fmul fast float %x, %x",
            "%g = phi { float, i8 } [ %s, %b ]",
            "; %h = fadd float %x, %y",
        ];
        let text = [changed.join("\n"), left.join("\n")].join("\n");
        let plain = text.replace('§', "");
        assert_eq!(applied(&plain, fast(&plain, &[1, 2, 3, 4, 5, 6, 7, 8])), text.replace('§', " fast"));
    }
}
