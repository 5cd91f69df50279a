//! The functions of `string.h`.

use passlens_ir::{Align, Attr, Flags, IntPredicate, Intrinsic, Op, Type, Value};

use crate::analysis::dereferenceable::{forbids_extra_loads, is_dereferenceable};
use crate::analysis::gep::Gep;
use crate::rewrite::{Plan, rules};

rules! {
    "length-of-constant": "the length of a constant string is a constant",
        "@s = constant [3 x i8] c\"ab\\00\"; declare i64 @strlen(ptr); (); %r = call i64 @strlen(ptr @s); ret i64 %r",
        "@strlen @strnlen" => length_of_constant;
    "length-is-zero": "strlen(s) == 0 => s[0] == 0",
        "declare i64 @strlen(ptr); (ptr %s); %n = call i64 @strlen(ptr %s); %r = icmp eq i64 %n, 0; ret i1 %r",
        "@strlen @strnlen" => length_is_zero;
    "compare-known-bytes": "a comparison of constants, of one byte, or of a string with itself needs no call",
        "declare i32 @memcmp(ptr, ptr, i64); (ptr %s); %r = call i32 @memcmp(ptr %s, ptr %s, i64 0); ret i32 %r",
        "@strcmp @strncmp @memcmp @bcmp" => compare_known_bytes;
    "compare-for-equality": "memcmp(a, b, n) == 0 => bcmp(a, b, n) == 0, which need not find out which is less",
        "target triple = \"x86_64-linux-gnu\"; declare i32 @memcmp(ptr, ptr, i64); (ptr %a, ptr %b, i64 %n); \
         %c = call i32 @memcmp(ptr %a, ptr %b, i64 %n); %r = icmp eq i32 %c, 0; ret i1 %r",
        "@memcmp" => compare_for_equality;
    "find-byte-in-constant": "where a constant holds a constant byte is a constant",
        "@s = constant [3 x i8] c\"ab\\00\"; declare ptr @strchr(ptr, i32); (); \
         %r = call ptr @strchr(ptr @s, i32 98); ret ptr %r",
        "@strchr @strrchr @memchr @memrchr" => find_byte;
    "search-in-constant": "a search of one constant string for another is a constant",
        "@s = constant [3 x i8] c\"ab\\00\"; declare i64 @strspn(ptr, ptr); (); \
         %r = call i64 @strspn(ptr @s, ptr @s); ret i64 %r",
        "@strstr @strpbrk @strspn @strcspn" => search;
    "search-plainly": "strchr(s, 0) => s + strlen(s), and strstr for one character is strchr",
        "declare ptr @strchr(ptr, i32); (ptr %s); %r = call ptr @strchr(ptr %s, i32 0); ret ptr %r",
        "@strchr @strrchr @strstr @strpbrk" => search_plainly;
    "compare-within-object": "strcmp(s, constant) == 0 => memcmp with its length, if s has that many bytes",
        "@s = constant [3 x i8] c\"ab\\00\"; declare i32 @strcmp(ptr, ptr); (ptr dereferenceable(3) %p); \
         %c = call i32 @strcmp(ptr %p, ptr @s); %r = icmp eq i32 %c, 0; ret i1 %r",
        "@strcmp" => compare_within_object;
    "copy-of-known-length": "copying a string whose length is known is memcpy",
        "@s = constant [3 x i8] c\"ab\\00\"; declare ptr @strcpy(ptr, ptr); (ptr %d); \
         %r = call ptr @strcpy(ptr %d, ptr @s); ret ptr %r",
        "@strcpy @stpcpy @strncpy @stpncpy @strcat @strncat" => copy_of_known_length;
    "memory-function-as-intrinsic": "memcpy, memmove and memset are the intrinsics of the same names",
        "declare ptr @memcpy(ptr, ptr, i64); (ptr %d, ptr %s); %r = call ptr @memcpy(ptr %d, ptr %s, i64 3); \
         ret ptr %r",
        "@memcpy @mempcpy @memmove @memset @bcopy @bzero" => as_intrinsic;
    "check-cannot-fail": "a fortified call whose object is large enough, or of unknown size, is the plain call",
        "declare ptr @__memcpy_chk(ptr, ptr, i64, i64); (ptr %d, ptr %s); \
         %r = call ptr @__memcpy_chk(ptr %d, ptr %s, i64 3, i64 8); ret ptr %r",
        "@__memcpy_chk @__mempcpy_chk @__memmove_chk @__memset_chk @__strcpy_chk @__stpcpy_chk @__strncpy_chk \
         @__stpncpy_chk" => check_cannot_fail;
    "free-of-null": "free(null) does nothing",
        "declare void @free(ptr); (); call void @free(ptr null); ret void",
        "@free @_ZdlPv @_ZdaPv" =>
        |plan| plan.args_as("vp").filter(|&[pointer]| plan.q.ctx.is_zero(pointer)).and_then(|_| plan.erase_root());
}

/// Of a constant, a choice of constants, or the rest of a constant from some index on.
fn length_of(plan: &mut Plan, string: Value, levels: u8) -> Option<Value> {
    let q = plan.q;
    if string.is_const() {
        return plan.string_at(string).map(|bytes| plan.size(bytes.len()));
    }
    let levels = levels.checked_sub(1)?;
    if let Some([condition, a, b]) = q.as_select(string) {
        let (a, b) = (length_of(plan, a, levels)?, length_of(plan, b, levels)?);
        return Some(plan.select(condition, a, b));
    }
    let gep = Gep::of(q.module, q.body, string).filter(|gep| gep.offset == 0 && q.ctx.as_global(gep.base).is_some())?;
    let (&[(index, 1)], length) = (&gep.scaled[..], plan.string_at(gep.base)?.len()) else { return None };
    let is_before_end =
        plan.bytes_at(gep.base)?.len() == length + 1 || q.known_bits(index).umax().below(length as u32 + 1).is_some();
    (is_before_end && q.ty(index) == plan.size_type()).then(|| plan.binary(Op::Sub, plan.size(length), index))
}

fn length_of_constant(plan: &mut Plan) -> Option<Value> {
    if plan.callee_name() == "strlen" {
        return length_of(plan, plan.args_as::<1>("zp")?[0], 2);
    }
    let [string, limit] = plan.args_as("zpz")?;
    if plan.q.ctx.is_zero(limit) {
        return Some(limit);
    }
    let length = plan.bytes_at(string).map(|bytes| plan.size(bytes.iter().take_while(|&&byte| byte != 0).count()));
    let length = length.or_else(|| plan.q.as_select(string).and_then(|_| length_of(plan, string, 1)))?;
    Some(plan.call(Intrinsic::UMin, plan.root.ty, &[length, limit]))
}

fn length_is_zero(plan: &mut Plan) -> Option<Value> {
    let (string, limit) = match plan.callee_name() {
        "strlen" => (plan.args_as::<1>("zp")?[0], None),
        _ => plan.args_as("zpz").map(|[string, limit]| (string, Some(limit)))?,
    };
    let is_one = limit.is_some_and(|limit| plan.as_size(limit) == Some(1));
    if !is_one && (!plan.is_only_tested() || !limit.is_none_or(|limit| plan.q.is_non_zero(limit))) {
        return None;
    }
    let byte = plan.first_byte(string, Type::I8);
    let is_some = plan.icmp(IntPredicate::Ne, byte, plan.number(Type::I8, 0));
    Some(plan.cast(Op::ZExt, is_some, plan.root.ty))
}

fn compare_known_bytes(plan: &mut Plan) -> Option<Value> {
    let name = plan.callee_name();
    let ty = plan.root.ty;
    let [a, b, limit] = if name == "strcmp" {
        plan.args_as("ipp").map(|[a, b]| [a, b, plan.size(u32::MAX as usize)])?
    } else {
        plan.args_as("ippz")?
    };
    let count = plan.as_size(limit);
    let is_text = name.starts_with("str");
    let zero = plan.number(ty, 0);
    if a == b || count == Some(0) {
        return Some(zero);
    }
    let (first, second) = (plan.bytes_at(a), plan.bytes_at(b));
    if let (Some(first), Some(second)) = (&first, &second) {
        // Reading past the end of either would be undefined, so no such count needs an answer.
        let Some(place) = first.iter().zip(second).position(|(x, y)| x != y || is_text && *x == 0) else {
            return Some(zero);
        };
        let is_reached = plan.icmp(IntPredicate::Ugt, limit, plan.size(place));
        return Some(plan.select(is_reached, plan.number(ty, first[place].cmp(&second[place]) as i64), zero));
    }
    let is_empty = |bytes: &Option<Vec<u8>>| is_text && bytes.as_ref().is_some_and(|bytes| bytes.first() == Some(&0));
    (count? == 1 || is_empty(&first) || is_empty(&second)).then(|| {
        let [a, b] = [a, b].map(|string| plan.first_byte(string, ty));
        plan.binary_with(Op::Sub, Flags::NSW, a, b)
    })
}

fn compare_for_equality(plan: &mut Plan) -> Option<Value> {
    let args = plan.args_as::<3>("ippz").filter(|_| plan.is_only_tested())?;
    plan.call_library("bcmp", plan.root.ty, &args)
}

fn find_byte(plan: &mut Plan) -> Option<Value> {
    let name = plan.callee_name();
    let null = plan.found_at(Value::FALSE, None);
    let backwards = name.ends_with("rchr") && name != "strchr";
    let (start, wanted, limit) = match name.starts_with("str") {
        true => plan.args_as("ppi").map(|[start, wanted]| (start, wanted, None))?,
        false => plan.args_as("ppiz").map(|[start, wanted, limit]| (start, wanted, Some(limit)))?,
    };
    let count = limit.and_then(|limit| plan.as_size(limit));
    let byte = plan.q.ctx.as_int(wanted).map(|int| int.low_u64() as u8);
    let bytes = match count {
        Some(0) => return Some(null),
        _ if limit.is_none() => plan.string_at(start).map(|string| [string, vec![0]].concat()),
        _ => plan.bytes_at(start).filter(|bytes| count.is_none_or(|count| count <= bytes.len() || !backwards)),
    };
    if let (Some(mut bytes), Some(byte)) = (bytes, byte) {
        bytes.truncate(count.unwrap_or(usize::MAX));
        let (first, last) = (bytes.iter().position(|&it| it == byte), bytes.iter().rposition(|&it| it == byte));
        let found = plan.found_at(start, if backwards { last } else { first });
        let Some((limit, place)) = limit.filter(|_| count.is_none()).zip(first) else { return Some(found) };
        let is_reached =
            (!backwards || first == last).then(|| plan.icmp(IntPredicate::Ugt, limit, plan.size(place)))?;
        return Some(plan.select(is_reached, found, null));
    }
    (count == Some(1)).then(|| {
        let first = plan.first_byte(start, Type::I8);
        let wanted = plan.resize(wanted, Type::I8, false);
        let is_it = plan.icmp(IntPredicate::Eq, first, wanted);
        plan.select(is_it, start, null)
    })
}

fn search(plan: &mut Plan) -> Option<Value> {
    let name = plan.callee_name();
    let [start, other] = plan.args_as(if name.ends_with("spn") { "zpp" } else { "ppp" })?;
    let (text, set) = (plan.string_at(start), plan.string_at(other));
    let is_empty = |string: &Option<Vec<u8>>| string.as_ref().is_some_and(Vec::is_empty);
    Some(match name {
        "strstr" if start == other || is_empty(&set) => start,
        "strpbrk" if is_empty(&text) || is_empty(&set) => plan.found_at(start, None),
        "strspn" | "strcspn" if is_empty(&text) || name == "strspn" && is_empty(&set) => plan.size(0),
        "strstr" => set
            .zip(text)
            .map(|(part, text)| plan.found_at(start, text.windows(part.len()).position(|window| window == part)))?,
        _ => {
            let (text, set) = (text?, set?);
            let place = text.iter().position(|byte| set.contains(byte) != (name == "strspn"));
            if name == "strpbrk" { plan.found_at(start, place) } else { plan.size(place.unwrap_or(text.len())) }
        }
    })
}

fn search_plainly(plan: &mut Plan) -> Option<Value> {
    if plan.callee_name().ends_with("chr") {
        let [start, _] = plan.args_as("ppi").filter(|&[_, wanted]| plan.q.ctx.is_zero(wanted))?;
        let length = plan.call_library("strlen", plan.size_type(), &[start])?;
        return Some(plan.ptr_add(Flags::INBOUNDS, start, length));
    }
    let [start, other] = plan.args_as("ppp")?;
    let &[byte] = &plan.string_at(other)?[..] else { return None };
    plan.call_library("strchr", Type::PTR, &[start, plan.number(Type::I32, byte.into())])
}

fn compare_within_object(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let [text, constant] = plan.args_as("ipp").filter(|_| plan.is_only_tested())?;
    let length = plan.string_at(constant)?.len() + 1;
    let is_readable = is_dereferenceable(q.module, q.function, q.body, (text, length as u64, Align::ONE), plan.inst());
    // The bytes after its end may never have been written.
    let is_watched = forbids_extra_loads(q.function) || q.function.attrs.function.has(Attr::SanitizeMemory);
    (is_readable && !is_watched)
        .then(|| plan.call_library("memcmp", plan.root.ty, &[text, constant, plan.size(length)]))?
}

fn copy_of_known_length(plan: &mut Plan) -> Option<Value> {
    let name = plan.callee_name();
    let (to, from, limit) = match name.contains('n') {
        true => plan.args_as("pppz").and_then(|[to, from, limit]| Some((to, from, Some(plan.as_size(limit)?))))?,
        false => plan.args_as("ppp").map(|[to, from]| (to, from, None))?,
    };
    if limit == Some(0) || to == from && name == "strcpy" {
        return Some(to);
    }
    let length = plan.string_at(from)?.len();
    if name.ends_with("cat") {
        if length > 0 {
            limit.is_none_or(|limit| limit >= length).then_some(())?;
            let used = plan.call_library("strlen", plan.size_type(), &[to])?;
            let end = plan.ptr_add(Flags::INBOUNDS, to, used);
            plan.transfer(Intrinsic::MemCpy, end, from, plan.size(length + 1));
        }
        return Some(to);
    }
    match limit {
        Some(limit) if length == 0 => plan.transfer(Intrinsic::MemSet, to, plan.number(Type::I8, 0), plan.size(limit)),
        Some(limit) if limit >= u32::MAX as usize => return None,
        Some(limit) if limit > length + 1 => {
            plan.transfer(Intrinsic::MemCpy, to, from, plan.size(length));
            let end = plan.found_at(to, Some(length));
            plan.transfer(Intrinsic::MemSet, end, plan.number(Type::I8, 0), plan.size(limit - length));
        }
        _ => plan.transfer(Intrinsic::MemCpy, to, from, plan.size(limit.unwrap_or(length + 1))),
    }
    Some(plan.found_at(to, Some(if name.starts_with("stp") { length.min(limit.unwrap_or(length)) } else { 0 })))
}

fn transfer_for(plan: &mut Plan, name: &str, [to, from, length]: [Value; 3]) -> Value {
    match name {
        "memset" => {
            let byte = plan.resize(from, Type::I8, false);
            plan.transfer(Intrinsic::MemSet, to, byte, length);
        }
        _ => plan.transfer(if name == "memmove" { Intrinsic::MemMove } else { Intrinsic::MemCpy }, to, from, length),
    }
    if name == "mempcpy" { plan.ptr_add(Flags::INBOUNDS, to, length) } else { to }
}

fn as_intrinsic(plan: &mut Plan) -> Option<Value> {
    let (name, args) = match plan.callee_name() {
        "bcopy" => ("memmove", plan.args_as("vppz").map(|[from, to, length]| [to, from, length])?),
        "bzero" => ("memset", plan.args_as("vpz").map(|[to, length]| [to, plan.number(Type::I8, 0), length])?),
        name => (name, plan.args_as(if name == "memset" { "ppiz" } else { "pppz" })?),
    };
    let result = transfer_for(plan, name, args);
    if plan.root.ty == Type::VOID { plan.erase_root() } else { Some(result) }
}

fn check_cannot_fail(plan: &mut Plan) -> Option<Value> {
    let name = plan.callee_name().strip_prefix("__")?.strip_suffix("_chk")?;
    let is_enough = |plan: &Plan, room: Value, needed: Option<usize>| {
        plan.q.is_all_ones(room)
            || needed.is_some_and(|needed| Some(needed) <= plan.as_size(room) && needed < u32::MAX as usize)
    };
    if matches!(name, "strcpy" | "stpcpy") {
        let [to, from, room] = plan.args_as("pppz")?;
        return is_enough(plan, room, plan.string_at(from).map(|string| string.len() + 1))
            .then(|| plan.call_library(name, Type::PTR, &[to, from]))?;
    }
    let [to, from, length, room] = plan.args_as(if name == "memset" { "ppizz" } else { "pppzz" })?;
    if length != room && !is_enough(plan, room, plan.as_size(length)) {
        return None;
    }
    if name.starts_with("mem") {
        Some(transfer_for(plan, name, [to, from, length]))
    } else {
        plan.call_library(name, Type::PTR, &[to, from, length])
    }
}
