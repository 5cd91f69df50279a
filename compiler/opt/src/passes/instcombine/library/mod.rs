//! Calls of the C library. A rule applies only if the call has the standard prototype.

mod math;
mod numbers;
mod output;
mod strings;

use passlens_ir::{Access, Extra, InstData, Intrinsic, Op, Type, Value};

use crate::analysis::fold::{constant_memory, read_byte};
use crate::analysis::library::library_function;
use crate::rewrite::{Plan, Row};

pub(super) static TABLES: [&[Row]; 4] = [strings::RULES, numbers::RULES, output::RULES, math::RULES];

/// Longer constants are not searched.
const MAX_BYTES: u64 = 4096;

impl<'a> Plan<'a> {
    fn callee_name(&self) -> &'a str {
        library_function(self.q.module, self.q.function, self.root)
            .and_then(|name| std::str::from_utf8(name).ok())
            .unwrap_or_default()
    }

    /// The arguments, if the result and then they are as `prototype` says: `p` is a pointer, `i` an integer, `z` a
    /// `size_t` and `v` nothing. With a last `.`, more arguments may follow.
    pub(super) fn args_as<const COUNT: usize>(&self, prototype: &str) -> Option<[Value; COUNT]> {
        let ctx = self.q.ctx;
        let args = self.root.args();
        let fits = |(letter, ty): (u8, Type)| match letter {
            b'p' => ty == Type::PTR,
            b'i' => ctx.int_bits(ty).is_some_and(|bits| (16..=64).contains(&bits)),
            b'z' => ty == self.size_type(),
            b'v' => ty == Type::VOID,
            _ => true,
        };
        let types = [self.root.ty].into_iter().chain(args.iter().map(|&arg| self.q.ty(arg)));
        (prototype.bytes().zip(types).all(fits) && (args.len() == COUNT || prototype.ends_with('.')))
            .then(|| args.first_chunk().copied())?
    }

    fn size_type(&self) -> Type {
        self.q.module.layout.index_type(Type::PTR)
    }

    fn size(&self, bytes: usize) -> Value {
        self.number(self.size_type(), bytes as i64)
    }

    fn as_size(&self, value: Value) -> Option<usize> {
        Some(self.q.ctx.as_int(value)?.to_u64()?.min(u32::MAX.into()) as usize)
    }

    /// All the bytes from `pointer` to the end of the constant that it points into.
    fn bytes_at(&self, pointer: Value) -> Option<Vec<u8>> {
        let module = self.q.module;
        let (contents, offset) = constant_memory(module, pointer.as_const()?)?;
        let start = u64::try_from(offset).ok()?;
        let end = module.layout.alloc_size(module.ctx.const_type(contents));
        (end.checked_sub(start)? <= MAX_BYTES)
            .then(|| (start..end).map(|offset| read_byte(module, contents, offset)).collect())?
    }

    /// The bytes before the terminating zero.
    fn string_at(&self, pointer: Value) -> Option<Vec<u8>> {
        let mut bytes = self.bytes_at(pointer)?;
        bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
        Some(bytes)
    }

    /// `pointer + offset`, or null for no offset.
    fn found_at(&mut self, pointer: Value, offset: Option<usize>) -> Value {
        match offset {
            Some(offset) => self.ptr_add(passlens_ir::Flags::INBOUNDS, pointer, self.size(offset)),
            None => self.q.ctx.zero(Type::PTR).into(),
        }
    }

    /// The first byte, widened to `ty`.
    fn first_byte(&mut self, pointer: Value, ty: Type) -> Value {
        let byte = self.add(InstData::new(Op::Load, Type::I8, &[pointer]).with_extra(Extra::Access(Access::default())));
        self.resize(byte, ty, false)
    }

    fn store(&mut self, value: Value, pointer: Value) {
        self.push(
            InstData::new(Op::Store, Type::VOID, &[value, pointer]).with_extra(Extra::Access(Access::default())),
            None,
        );
    }

    fn transfer(&mut self, intrinsic: Intrinsic, to: Value, from: Value, length: Value) {
        self.push(self.call_data(Some(intrinsic), Type::VOID, &[to, from, length, Value::FALSE]), None);
    }

    /// Whether all that the users ask is whether the result is zero.
    fn is_only_tested(&self) -> bool {
        let q = self.q;
        let is_test = |user| {
            q.as_compare(Value::Inst(user)).is_some_and(|test| test.predicate.is_equality() && q.ctx.is_zero(test.rhs))
        };
        q.body.users(self.inst()).all(is_test)
    }
}
