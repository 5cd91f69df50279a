//! Fills the operands into inline assembly.

use super::{Writer, Written};
use crate::mir::{AsmText, Inst, Operand};

impl Writer<'_> {
    /// `unique` is what `${:uid}` stands for.
    pub(super) fn inline_asm(&mut self, inst: &Inst, asm: &AsmText, unique: &str) -> Written {
        if asm.text.trim().is_empty() {
            return Ok(());
        }
        let comment = self.syntax.comment;
        let outer = self.other_dialect;
        writeln!(self, "\t{comment} inline assembly");
        self.switch_dialect(asm.other_dialect);
        let mut alternative = None;
        for line in asm.text.lines() {
            self.listing.mark(inst.entity(), inst.opcode.name, inst.origin);
            self.push("\t");
            self.asm_line(inst, asm, line.trim_start(), unique, &mut alternative)?;
            self.push("\n");
        }
        self.switch_dialect(outer);
        writeln!(self, "\t{comment} end of inline assembly");
        Ok(())
    }

    fn switch_dialect(&mut self, other_dialect: bool) {
        if let Some(directive) =
            self.printer.dialect_directive(other_dialect).filter(|_| other_dialect != self.other_dialect)
        {
            writeln!(self, "\t{directive}");
            self.other_dialect = other_dialect;
        }
    }

    /// `alternative` counts the parts of a `$(first$|second$)`, which has one part for each dialect.
    fn asm_line(
        &mut self,
        inst: &Inst,
        asm: &AsmText,
        mut rest: &str,
        unique: &str,
        alternative: &mut Option<u8>,
    ) -> Written {
        loop {
            let is_shown = alternative.is_none_or(|part| part == u8::from(self.other_dialect));
            let (text, escape) = rest.split_once('$').map_or((rest, None), |(text, escape)| (text, Some(escape)));
            if is_shown {
                self.push(text);
            }
            let Some(escape) = escape else { return Ok(()) };
            let (reference, after) = split_escape(escape).ok_or("inline assembly has a `$` that names no operand")?;
            rest = after;
            match reference {
                "(" => *alternative = Some(0),
                "|" if alternative.is_some() => *alternative = alternative.map(|part| part.saturating_add(1)),
                ")" => *alternative = None,
                _ if !is_shown => {}
                // It marks an immediate, which in Intel's dialect has no mark.
                "$" if self.other_dialect => {}
                "$" | "|" => self.push(reference),
                ":uid" => self.push(unique),
                ":comment" => self.push(self.syntax.comment),
                ":private" => self.push(self.syntax.private_prefix),
                _ => self.asm_reference(inst, asm, reference)?,
            }
        }
    }

    fn asm_reference(&mut self, inst: &Inst, asm: &AsmText, reference: &str) -> Written {
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let found = number.parse::<usize>().ok().and_then(|number| Some((inst.operands[1..].get(number)?, number)));
        match found {
            Some((&Operand::Block(block), _)) => self.push(&self.block_label(block)),
            Some((operand, number)) if number < asm.operand_bytes.len() => {
                self.printer.asm_operand(self, operand, asm.operand_bytes[number], modifier)?;
            }
            _ => return Err(format!("inline assembly refers to `${number}`, which is not one of its operands")),
        }
        Ok(())
    }
}

/// Splits what follows a `$` into the escape, without any braces, and the rest.
fn split_escape(text: &str) -> Option<(&str, &str)> {
    match text.chars().next()? {
        '$' | '(' | '|' | ')' => Some(text.split_at(1)),
        '{' => text[1..].split_once('}'),
        '0'..='9' => Some(text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())),
        _ => None,
    }
}
