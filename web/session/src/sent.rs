//! What a page already has. Most edits leave the list of functions alone, and it may have thousands of entries.

use passlens_protocol::{Contents, Program, Update};

#[derive(Default)]
pub struct Sent {
    /// Without the functions' lines, which an edit moves.
    contents: Option<Contents>,
    /// Those lines, in the functions' order.
    lines: Vec<Option<(u32, u32)>>,
}

impl Sent {
    /// Leaves out what the page has, and says where each function that is sent now lies.
    pub fn abridge(&mut self, updates: Vec<Update>) -> Vec<Update> {
        let mut abridged = Vec::new();
        for update in updates {
            match update {
                Update::Program(program) => abridged.push(self.program(program)),
                Update::Function(trace) => {
                    let lines = self.lines_of(&trace.function);
                    abridged.extend([Update::Function(trace), Update::Lines(lines)]);
                }
                other => abridged.push(other),
            }
        }
        abridged
    }

    fn program(&mut self, mut program: Program) -> Update {
        let Some(mut contents) = program.contents.take() else { return Update::Program(program) };
        self.lines = contents.functions.iter_mut().map(|function| function.lines.take()).collect();
        if self.contents.as_ref() == Some(&contents) {
            return Update::Revision(program);
        }
        self.contents = Some(contents.clone());
        for (function, &lines) in contents.functions.iter_mut().zip(&self.lines) {
            function.lines = lines;
        }
        Update::Program(Program { contents: Some(contents), ..program })
    }

    fn lines_of(&self, name: &str) -> Option<(u32, u32)> {
        self.lines[self.contents.as_ref()?.functions.iter().position(|function| function.name == name)?]
    }
}

#[cfg(test)]
mod tests {
    use passlens_protocol::{FunctionInfo, FunctionTrace};

    use super::*;

    fn program(name: &str, lines: (u32, u32)) -> Update {
        let function = FunctionInfo { name: name.to_owned(), lines: Some(lines), ..FunctionInfo::default() };
        let contents = Contents { functions: vec![function], ..Contents::default() };
        Update::Program(Program { contents: Some(contents), ..Program::default() })
    }

    #[test]
    fn functions_are_sent_again_only_when_more_than_their_lines_changed() {
        let trace = Update::Function(FunctionTrace { function: "f".to_owned(), ..FunctionTrace::default() });
        let refused = Update::Program(Program::default());
        let updates =
            vec![program("f", (1, 3)), refused.clone(), program("f", (2, 5)), trace.clone(), program("g", (2, 5))];
        let revision = Update::Revision(Program::default());
        let expected =
            [program("f", (1, 3)), refused, revision, trace, Update::Lines(Some((2, 5))), program("g", (2, 5))];
        assert_eq!(Sent::default().abridge(updates), expected);
    }
}
