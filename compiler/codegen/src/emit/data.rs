//! Constants as data directives.

use passlens_ir::{ApInt, Const, ConstData, Op, TypeData};
use passlens_opt::analysis::gep::Gep;

use super::{Writer, Written};
use crate::mir::SymbolKind;

const MOST_REPEATS: u64 = 1 << 16;

impl Writer<'_> {
    /// Writes `constant`, padded with zeros to `size` bytes.
    pub fn constant(&mut self, constant: Const, size: u64) -> Written {
        let ctx = &*self.module.ctx;
        let layout = &*self.module.layout;
        let ty = ctx.const_type(constant);
        let mut written = layout.store_size(ty);
        match ctx.const_data(constant) {
            ConstData::Zero | ConstData::Undef | ConstData::Poison => written = 0,
            ConstData::Int(int) if matches!(int.bits(), 16 | 32 | 64) => {
                self.integer(written, &int.to_i64().unwrap_or(0))
            }
            ConstData::Int(int) => self.bytes(&int.to_le_bytes()),
            ConstData::Float(float) => self.bytes(&float.to_bits().to_le_bytes()),
            ConstData::Bytes(bytes) => self.string(bytes),
            ConstData::Splat(_) | ConstData::Aggregate(_) => written = self.members(constant)?,
            _ => {
                let expression = self.expression(constant)?;
                written = written.min(8);
                if !written.is_power_of_two() {
                    return Err(format!("an address cannot be stored in {written} bytes"));
                }
                self.integer(written, &expression);
            }
        }
        if size > written {
            writeln!(self, "\t.zero {}", size - written);
        }
        Ok(())
    }

    /// Returns the number of bytes written.
    fn members(&mut self, constant: Const) -> Result<u64, String> {
        let ctx = &*self.module.ctx;
        let layout = &*self.module.layout;
        let ty = ctx.const_type(constant);
        let count = ctx.member_count(ty).unwrap_or(0);
        if count > MOST_REPEATS && matches!(ctx.const_data(constant), ConstData::Splat(_)) {
            return Err(format!("a `splat` of more than {MOST_REPEATS} lanes is too large to write out"));
        }
        let members = (0..count).filter_map(|index| ctx.member(constant, index));
        if let TypeData::Vector { element, .. } = *ctx.type_data(ty) {
            let bits = layout.size_in_bits(element);
            if bits.is_multiple_of(8) {
                members.into_iter().try_for_each(|lane| self.constant(lane, bits / 8))?;
            } else {
                let lanes = members.map(|lane| ctx.as_int(lane).cloned().unwrap_or_else(|| ApInt::zero(bits as u32)));
                self.bytes(&lanes.reduce(|low, high| high.concat(&low)).map_or(Vec::new(), |all| all.to_le_bytes()));
            }
            return Ok(layout.store_size(ty));
        }
        let offset = |index| if index == count { layout.alloc_size(ty) } else { layout.member_offset(ty, index) };
        for (index, member) in (0..).zip(members) {
            self.constant(member, offset(index + 1) - offset(index))?;
        }
        Ok(offset(count))
    }

    /// Writes one integer of 1, 2, 4 or 8 bytes.
    pub fn integer(&mut self, size: u64, value: &dyn std::fmt::Display) {
        let directive = self.syntax.integers[size.trailing_zeros() as usize];
        writeln!(self, "\t{directive} {value}");
    }

    /// Writes bytes in the largest integers that fit.
    pub fn bytes(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (chunk, rest) = bytes.split_at(1 << bytes.len().ilog2().min(3));
            let value = chunk.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            self.integer(chunk.len() as u64, &if value < 256 { value.to_string() } else { format!("{value:#x}") });
            bytes = rest;
        }
    }

    pub fn string(&mut self, bytes: &[u8]) {
        let (directive, text) = bytes.strip_suffix(&[0]).map_or((".ascii", bytes), |text| (".asciz", text));
        self.quoted(directive, text);
    }

    /// A directive whose last operand is a string.
    pub(super) fn quoted(&mut self, directive: &str, text: &[u8]) {
        write!(self, "\t{directive} ");
        self.string_literal(text);
        self.push("\n");
    }

    pub(super) fn string_literal(&mut self, text: &[u8]) {
        self.push("\"");
        for &byte in text {
            match byte {
                b'"' => self.push("\\\""),
                b'\\' => self.push("\\\\"),
                b'\n' => self.push("\\n"),
                b'\t' => self.push("\\t"),
                b' '..=b'~' => self.listing.text.push(byte.into()),
                _ => write!(self, "\\{byte:03o}"),
            }
        }
        self.push("\"");
    }

    /// An address or an integer as an expression for the assembler.
    pub fn expression(&self, constant: Const) -> Result<String, String> {
        if let Some(special) = self.printer.special_address(self, constant) {
            return special;
        }
        let unsupported = || "this constant is more than an assembler and a linker can compute".to_string();
        Ok(match self.module.ctx.const_data(constant) {
            ConstData::Zero | ConstData::Undef | ConstData::Poison => "0".into(),
            ConstData::Int(int) => int.to_i64().ok_or_else(unsupported)?.to_string(),
            &(ConstData::Global(global) | ConstData::DsoLocalEquivalent(global) | ConstData::NoCfi(global)) => {
                self.name(global)
            }
            &ConstData::BlockAddress(function, block) => self.symbol_name(&SymbolKind::BlockAddress(function, block)),
            ConstData::Expr(expr) if !self.module.ctx.is_vector(self.module.ctx.const_type(constant)) => {
                let first = self.expression(expr.operands[0])?;
                match expr.op {
                    Op::GetElementPtr => match Gep::of_const(self.module, constant).filter(|gep| gep.scaled.is_empty())
                    {
                        Some(Gep { offset: 0, .. }) => first,
                        Some(Gep { offset, .. }) => format!("{first}{offset:+}"),
                        None => return Err(unsupported()),
                    },
                    Op::Trunc | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::BitCast | Op::AddrSpaceCast => first,
                    Op::Add => format!("{first}+({})", self.expression(expr.operands[1])?),
                    Op::Sub if let Some(own) = self.format.difference(self, expr.operands[0], expr.operands[1]) => own?,
                    Op::Sub => format!("{first}-({})", self.expression(expr.operands[1])?),
                    _ => return Err(unsupported()),
                }
            }
            _ => return Err(unsupported()),
        })
    }
}
