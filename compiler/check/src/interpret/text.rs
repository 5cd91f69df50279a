//! Values as people read and type them.

use passlens_ir::{Align, ApFloat, ApInt, Context, Diagnostic, FloatKind, GlobalId, Type, TypeData, print};

use super::regions::ArgumentObject;
use super::value::{check_fits_register, member_types};
use super::{Machine, ObjectKind, Scalar, State, Val};

/// The value as IR would write it, without types.
pub fn show(ctx: &Context, ty: Type, value: &Val) -> String {
    let scalar = match value {
        Val::Void => return "void".into(),
        Val::Scalar(scalar) => scalar,
        Val::Members(members) => {
            let shown: Vec<_> = members.iter().zip(member_types(ctx, ty)).map(|(it, ty)| show(ctx, ty, it)).collect();
            return enclose(ctx, ty, &shown);
        }
    };
    let bits = &scalar.bits;
    match (&scalar.state, ctx.type_data(ty)) {
        (State::Poison(_), _) => "poison".into(),
        (State::Undef(open), _) if open.is_all_ones() => "undef".into(),
        (State::Undef(open), _) => {
            format!("{} with the bits {} undef", hexadecimal(&bits.and(&open.not())), hexadecimal(open))
        }
        (_, TypeData::Int(1)) => bits.is_one().to_string(),
        (_, TypeData::Ptr(_)) if bits.is_zero() => "null".into(),
        (_, TypeData::Ptr(_)) => hexadecimal(bits),
        (_, &TypeData::Float(kind)) => match ApFloat::from_bits(kind, bits) {
            float if float.is_nan() => format!("NaN ({})", hexadecimal(bits)),
            float if kind.bits() <= 32 => format!("{:?}", float.to_f64() as f32),
            float if ApFloat::from_f64(kind, float.to_f64()) == float => format!("{:?}", float.to_f64()),
            float => format!("about {:?} ({})", float.to_f64(), hexadecimal(bits)),
        },
        _ => bits.to_string(),
    }
}

/// Members in the brackets of their type.
pub(super) fn enclose(ctx: &Context, ty: Type, members: &[String]) -> String {
    let members = members.join(", ");
    match ctx.type_data(ty) {
        TypeData::Vector { .. } => format!("<{members}>"),
        TypeData::Array { .. } => format!("[{members}]"),
        _ => format!("{{ {members} }}"),
    }
}

fn hexadecimal(bits: &ApInt) -> String {
    let digits: String = bits.to_le_bytes().iter().rev().map(|byte| format!("{byte:02x}")).collect();
    format!("0x{:0>1}", digits.trim_start_matches('0'))
}

/// The members between a pair of brackets.
fn split_members(text: &str) -> Option<Vec<&str>> {
    Some(split_list(text.strip_prefix(['<', '[', '{'])?.strip_suffix(['>', ']', '}'])?))
}

/// Splits at the commas outside brackets and strings.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = |c: char| {
        is_quoted ^= c == '"';
        if !is_quoted {
            depth += i32::from(matches!(c, '<' | '[' | '{')) - i32::from(matches!(c, '>' | ']' | '}'));
        }
        c == ',' && depth == 0 && !is_quoted
    };
    text.split(is_separator).map(str::trim).filter(|member| !member.is_empty()).collect()
}

impl Machine<'_> {
    pub(super) fn parse_arguments(
        &mut self,
        function: GlobalId,
        args: &[impl AsRef<str>],
    ) -> Result<Vec<Val>, Diagnostic> {
        let name = self.module.name_of(function);
        let body =
            self.module[function].body().ok_or_else(|| Diagnostic::error(format!("@{name} has no body to run")))?;
        if body.params().len() != args.len() {
            let count = body.params().len();
            let plural = if count == 1 { "" } else { "s" };
            return Err(Diagnostic::error(format!("@{name} takes {count} argument{plural}, not {}", args.len())));
        }
        let parse = |(index, (param, text)): (usize, (&passlens_ir::Param, &_))| {
            let text = AsRef::<str>::as_ref(text).trim();
            check_fits_register(self.ctx, param.ty).map_err(|stop| stop.to_diagnostic())?;
            let earlier_objects = self.argument_objects.len();
            let value = self.parse_value(param.ty, text);
            self.argument_objects[earlier_objects..].iter_mut().for_each(|object| object.parameter = index);
            value.ok_or_else(|| {
                let ty = print::type_name(self.ctx, param.ty);
                Diagnostic::error(format!("`{text}` is not a value of the type `{ty}`")).with_help(
                    "write a number, true, poison, undef or <1, 2>; for a pointer null, @global, \"text\" or [i32 1, 2]",
                )
            })
        };
        body.params().iter().zip(args).enumerate().map(parse).collect()
    }

    /// The text without the type that IR writes before a value.
    fn without_type<'t>(&self, ty: Type, text: &'t str) -> &'t str {
        let rest = text.strip_prefix(&print::type_name(self.ctx, ty));
        rest.filter(|rest| rest.starts_with(char::is_whitespace)).map_or(text, str::trim_start)
    }

    fn parse_value(&mut self, ty: Type, text: &str) -> Option<Val> {
        let text = self.without_type(ty, text);
        match (text, self.ctx.type_data(ty)) {
            ("poison", _) => self.filled(ty, Scalar::poison).ok(),
            ("undef", _) => self.filled(ty, Scalar::undef).ok(),
            ("zeroinitializer", _) | ("null", TypeData::Ptr(_)) => {
                self.filled(ty, |bits| ApInt::zero(bits).into()).ok()
            }
            ("true" | "false", TypeData::Int(1)) => Some(ApInt::from_bool(text == "true").into()),
            (_, &TypeData::Int(bits)) => {
                let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
                let wide = ApInt::parse(bits + 4 * digits.len() as u32, digits, radix)?;
                (wide.signed_bits() <= bits || wide.active_bits() <= bits).then(|| wide.zext_or_trunc(bits).into())
            }
            (_, &TypeData::Float(kind)) => {
                let special = text.parse().ok().filter(|value: &f64| !value.is_finite());
                let float = ApFloat::parse(kind, text).or(special.map(|value| ApFloat::from_f64(kind, value)));
                Some(float?.to_bits().into())
            }
            (_, &TypeData::Ptr(space)) => {
                self.parse_pointer(text, space).filter(|it| it.scalar().bits.bits() == self.scalar_bits(ty))
            }
            _ => {
                let members = split_members(text).filter(|it| Some(it.len() as u64) == self.ctx.member_count(ty))?;
                member_types(self.ctx, ty).zip(members).map(|(ty, text)| self.parse_value(ty, text)).collect()
            }
        }
    }

    fn parse_pointer(&mut self, text: &str, space: u32) -> Option<Val> {
        if let Some(name) = text.strip_prefix('@') {
            return self.constant(self.module.address_of(self.module.find(name)?)).ok();
        }
        if let Some(string) = text.strip_prefix('"') {
            let string = string.strip_suffix('"')?.as_bytes();
            let pointer = self.allocate_string(ObjectKind::Outside, string).ok()?;
            return self.watch_argument(pointer, self.ctx.array_type(Type::I8, string.len() as u64 + 1), true);
        }
        let (stated_type, text) = text.find("] [").map_or(("", text), |end| text.split_at(end + 2));
        let members = split_members(text)?;
        let name = members.first()?.split_once(' ')?.0;
        let element = match FloatKind::from_name(name) {
            Some(kind) => self.ctx.float_type(kind),
            None => self.ctx.int_type(name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=1024).contains(bits))?),
        };
        let ty = self.ctx.array_type(element, members.len() as u64);
        if !self.without_type(ty, stated_type).is_empty() {
            return None;
        }
        let size = self.layout.alloc_size(element);
        let array = self.allocate(ObjectKind::Outside, size * members.len() as u64, Align::new(64), space).ok()?;
        for (index, member) in members.iter().enumerate() {
            let value = self.parse_value(element, member)?;
            self.store(&array.offset(index as u64 * size), element, &value, Align::ONE).ok()?;
        }
        self.watch_argument(array, ty, false)
    }

    fn watch_argument(&mut self, pointer: Scalar, ty: Type, is_string: bool) -> Option<Val> {
        let first_bytes = self.memory.object_of(&pointer)?.bytes.clone();
        self.argument_objects.push(ArgumentObject {
            parameter: 0,
            pointer: pointer.clone(),
            ty,
            is_string,
            first_bytes,
        });
        Some(pointer.into())
    }
}
