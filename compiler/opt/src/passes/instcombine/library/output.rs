//! Formatted output whose format is simple enough for a plainer function.

use passlens_ir::{Attr, Intrinsic, Type, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "print-plainly": "printf of one character is putchar, and of a string and a newline is puts",
        "@s = constant [2 x i8] c\"a\\00\"; declare i32 @printf(ptr, ...); (); call i32 (ptr, ...) @printf(ptr @s); \
         ret void",
        "@printf @puts" => print_plainly;
    "write-plainly": "fprintf with nothing to format is fwrite, fputs, fputc or nothing",
        "@s = constant [1 x i8] zeroinitializer; declare i32 @fputs(ptr, ptr); (ptr %f); \
         call i32 @fputs(ptr @s, ptr %f); ret void",
        "@fprintf @fputs @fwrite" => write_plainly;
    "format-plainly": "sprintf of just a string is a copy",
        "@s = constant [3 x i8] c\"ab\\00\"; declare i32 @sprintf(ptr, ptr, ...); (ptr %d); \
         %r = call i32 (ptr, ptr, ...) @sprintf(ptr %d, ptr @s); ret i32 %r",
        "@sprintf @snprintf" => format_plainly;
}

enum Printed {
    /// A constant, and where it is.
    Text(Vec<u8>, Value),
    Character(Value),
    String(Value),
    Line(Value),
}

/// What the format at argument `index` prints.
fn printed(plan: &Plan, index: usize) -> Option<Printed> {
    let format = plan.string_at(plan.operand(index))?;
    let argument = plan.root.args().get(index + 1).copied();
    let string = argument.filter(|&argument| plan.ty(argument) == Type::PTR);
    Some(match &format[..] {
        b"%c" => Printed::Character(argument.filter(|&argument| plan.ty(argument) == plan.root.ty)?),
        b"%s" => plan
            .string_at(string?)
            .map_or(Printed::String(string?), |text| Printed::Text(text, plan.operand(index + 1))),
        b"%s\n" => Printed::Line(string?),
        _ if format.contains(&b'%') => return None,
        _ => Printed::Text(format, plan.operand(index)),
    })
}

/// The plainer functions return something else, so the result must be unused.
fn call_instead(plan: &mut Plan, name: &str, args: &[Value]) -> Option<Value> {
    plan.q.body.is_unused(plan.inst()).then(|| plan.call_library(name, plan.root.ty, args))?
}

fn print_plainly(plan: &mut Plan) -> Option<Value> {
    let ([_], ty) = (plan.args_as("ip.")?, plan.root.ty);
    if plan.callee_name() == "puts" {
        plan.string_at(plan.operand(0)).filter(Vec::is_empty)?;
        return call_instead(plan, "putchar", &[plan.number(ty, b'\n'.into())]);
    }
    match printed(plan, 0)? {
        Printed::Text(text, _) if text.is_empty() => Some(plan.number(ty, 0)),
        Printed::Text(text, _) if text.len() == 1 => call_instead(plan, "putchar", &[plan.number(ty, text[0].into())]),
        Printed::Character(character) => call_instead(plan, "putchar", &[character]),
        Printed::Line(string) => call_instead(plan, "puts", &[string]),
        Printed::Text(text, _) => {
            let line = plan.string(text.strip_suffix(b"\n")?)?;
            call_instead(plan, "puts", &[line])
        }
        _ => None,
    }
}

fn write_plainly(plan: &mut Plan) -> Option<Value> {
    let ty = plan.root.ty;
    let (content, file) = match plan.callee_name() {
        "fwrite" => {
            return plan
                .args_as("zpzzp")
                .and_then(|[_, size, count, _]| [size, count].into_iter().find(|&it| plan.q.ctx.is_zero(it)));
        }
        "fputs" => plan
            .args_as("ipp")
            .and_then(|[string, file]| Some((Printed::Text(plan.string_at(string)?, string), file)))?,
        _ => plan.args_as("ipp.").and_then(|[file, _]| Some((printed(plan, 1)?, file)))?,
    };
    match content {
        Printed::Text(text, _) if text.is_empty() => plan.q.body.is_unused(plan.inst()).then(|| plan.number(ty, 0)),
        Printed::Text(text, _) if text.len() == 1 => {
            call_instead(plan, "fputc", &[plan.number(ty, text[0].into()), file])
        }
        Printed::Character(character) => call_instead(plan, "fputc", &[character, file]),
        Printed::Text(text, string) if plan.q.body.is_unused(plan.inst()) && !is_for_size(plan) => {
            plan.call_library("fwrite", plan.size_type(), &[string, plan.size(text.len()), plan.size(1), file])?;
            plan.erase_root()
        }
        Printed::Text(_, string) | Printed::String(string) if plan.callee_name() == "fprintf" => {
            call_instead(plan, "fputs", &[string, file])
        }
        _ => None,
    }
}

/// `fwrite` takes two more arguments than `fputs`.
fn is_for_size(plan: &Plan) -> bool {
    plan.q.function.attrs.function.has(Attr::OptSize)
}

fn format_plainly(plan: &mut Plan) -> Option<Value> {
    let (to, room, format) = match plan.callee_name() {
        "sprintf" => (plan.args_as::<2>("ipp.")?[0], usize::MAX, 1),
        _ => plan
            .args_as("ipzp.")
            .and_then(|[to, room, _]| Some((to, plan.as_size(room).filter(|&room| room <= i16::MAX as usize)?, 2)))?,
    };
    let (text, from) = match printed(plan, format)? {
        Printed::Text(text, from) => (text, from),
        Printed::String(from) if room == usize::MAX && plan.q.body.is_unused(plan.inst()) => {
            plan.call_library("strcpy", Type::PTR, &[to, from])?;
            return plan.erase_root();
        }
        _ => return None,
    };
    if room > text.len() {
        plan.transfer(Intrinsic::MemCpy, to, from, plan.size(text.len() + 1));
    } else if let Some(kept) = room.checked_sub(1) {
        plan.transfer(Intrinsic::MemCpy, to, from, plan.size(kept));
        let end = plan.found_at(to, Some(kept));
        plan.store(plan.number(Type::I8, 0), end);
    }
    Some(plan.number(plan.root.ty, text.len() as i64))
}
