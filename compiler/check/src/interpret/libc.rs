//! The common functions of the C library, and of the C++ runtime.

use passlens_ir::{Align, ApFloat, ApInt, Intrinsic, ModRef, Type};

use super::calls::{Arguments, Call};
use super::{Machine, ObjectKind, Result, Scalar, StopKind, Val, float, stop, undefined, unsupported};

const UNLIMITED: u64 = u64::MAX;

/// What a function gives, before it is fitted to the type of the call.
enum Reply {
    Number(i64),
    Value(Val),
    /// It threw, and control is in a landing pad.
    Unwound,
    /// It is not of this family.
    Unknown,
}

use Reply::{Number, Unknown, Unwound};

fn pointer(pointer: Scalar) -> Reply {
    Reply::Value(pointer.into())
}

/// The pointer to a place that was found, or null.
fn found(start: &Scalar, offset: Option<usize>) -> Reply {
    offset.map_or(Number(0), |offset| pointer(start.offset(offset as u64)))
}

impl Call<'_> {
    fn arg(&self, index: usize) -> Result<&Scalar> {
        match self.args.get(index) {
            Some(Val::Scalar(scalar)) => Ok(scalar),
            _ => undefined("a function of the C library is called with the wrong arguments"),
        }
    }
}

impl Machine<'_> {
    /// `None` if the function threw.
    pub(super) fn call_library(&mut self, name: &str, call: &Call) -> Result<Option<Val>> {
        let families = [Self::output, Self::allocation, Self::bytes, Self::strings, Self::process, Self::numbers];
        let ty = call.data.ty;
        for family in families {
            let number = match family(self, name, call)? {
                Unknown => continue,
                Unwound => return Ok(None),
                Reply::Value(Val::Scalar(it))
                    if super::value::is_scalar(self.ctx, ty) && it.bits.bits() == self.scalar_bits(ty) =>
                {
                    return Ok(Some(it.into()));
                }
                Reply::Value(_) => 0,
                Number(number) => number,
            };
            return self.filled(ty, |bits| ApInt::from_i64(bits, number).into()).map(Some);
        }
        unsupported(format_args!("@{name}, which is not defined here"))
    }

    fn number(&self, call: &Call, index: usize) -> Result<u64> {
        Ok(call.arg(index)?.definite(self.ctx, "an argument of a function of the C library")?.low_u64())
    }

    fn string(&mut self, call: &Call, index: usize) -> Result<Vec<u8>> {
        self.load_string(call.arg(index)?, UNLIMITED)
    }

    fn print(&mut self, file: Option<&Scalar>, text: &[u8]) -> Result<Reply> {
        let is_error = match file.map(|file| self.memory.object_of(file).map(|object| object.kind)) {
            None => false,
            Some(Some(ObjectKind::Global(id))) => self.module.name_of(id).contains("stderr"),
            Some(_) => return unsupported("output to a file"),
        };
        if let Some(console) = self.console {
            console(if is_error { super::Stream::Error } else { super::Stream::Output }, text)?;
        } else {
            self.memory.charge(text.len() as u64)?;
            self.streams[usize::from(is_error)].extend(text);
        }
        Ok(Number(text.len() as i64))
    }

    /// Formats the argument at `index`, with those after it or with a `va_list`.
    fn formatted(&mut self, name: &str, call: &Call, index: usize) -> Result<Vec<u8>> {
        let (format, depth) = (self.string(call, index)?, self.memory.stack_depth());
        let cursor = if name.starts_with('v') {
            let list = call.arg(index + 1)?;
            match self.structured_list(list).filter(|_| !self.module.triple.starts_with("arm")) {
                Some(_) => self.load(&self.cursor_of(list), Type::PTR, Align::ONE)?.scalar().clone(),
                None => list.clone(),
            }
        } else {
            let (values, types) = (&call.args[index + 1..], &call.types[index + 1..]);
            let copied = smallvec::smallvec![None; values.len()];
            self.spill_variadic(Arguments { values: values.into(), types: types.into(), copied })?.area
        };
        let text = self.format(&format, cursor)?;
        self.memory.pop_stack_to(depth);
        Ok(text)
    }

    fn output(&mut self, name: &str, call: &Call) -> Result<Reply> {
        let (file, text) = match name {
            "printf" | "vprintf" => (None, self.formatted(name, call, 0)?),
            "fprintf" | "vfprintf" => (Some(call.arg(0)?), self.formatted(name, call, 1)?),
            "puts" => (None, [self.string(call, 0)?, vec![b'\n']].concat()),
            "fputs" => (Some(call.arg(1)?), self.string(call, 0)?),
            "putchar" | "putc" | "fputc" => {
                let byte = self.number(call, 0)? as u8;
                self.print(call.arg(1).ok(), &[byte])?;
                return Ok(Number(byte.into()));
            }
            "fwrite" => {
                let (size, count) = (self.number(call, 1)?, self.number(call, 2)?);
                let text = self.load_bytes(call.arg(0)?, size.saturating_mul(count))?;
                self.print(Some(call.arg(3)?), &text)?;
                return Ok(Number(count as i64));
            }
            "write" if self.number(call, 0)? == 1 => (None, self.load_bytes(call.arg(1)?, self.number(call, 2)?)?),
            "sprintf" | "vsprintf" | "snprintf" | "vsnprintf" => {
                let is_bounded = name.ends_with("nprintf");
                let room = if is_bounded { self.number(call, 1)? } else { UNLIMITED };
                let text = self.formatted(name, call, 1 + usize::from(is_bounded))?;
                if let Some(room) = room.checked_sub(1) {
                    self.store_bytes(call.arg(0)?, &[&text[..room.min(text.len() as u64) as usize], &[0]].concat())?;
                }
                return Ok(Number(text.len() as i64));
            }
            "fflush" => return Ok(Number(0)),
            "getchar" => return Ok(Number(-1)),
            _ => return Ok(Unknown),
        };
        self.print(file, &text)
    }

    fn load_bytes(&mut self, start: &Scalar, size: u64) -> Result<Vec<u8>> {
        (0..size).map(|offset| self.load_byte(start, offset)).collect()
    }

    fn allocation(&mut self, name: &str, call: &Call) -> Result<Reply> {
        let usual = Align::new(16);
        let (size, align) = match name {
            "malloc" | "_Znwm" | "_Znam" | "_Znwj" | "_Znaj" | "__cxa_allocate_exception" => {
                (self.number(call, 0)?, usual)
            }
            "calloc" => (self.number(call, 0)?.saturating_mul(self.number(call, 1)?), usual),
            "aligned_alloc" => (self.number(call, 1)?, Align::new(self.number(call, 0)?)),
            "realloc" => (self.number(call, 1)?, usual),
            "strdup" => {
                let text = self.string(call, 0)?;
                return self.allocate_string(ObjectKind::Heap, &text).map(pointer);
            }
            "free" | "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" | "_ZdlPvj" | "__cxa_free_exception" => {
                if self.number(call, 0)? != 0 {
                    self.memory.free(call.arg(0)?)?;
                }
                return Ok(Number(0));
            }
            _ => return Ok(Unknown),
        };
        if size > i64::MAX as u64 {
            return Ok(Number(0));
        }
        let new = self.allocate(ObjectKind::Heap, size, align, 0)?;
        if name == "calloc" {
            self.fill_memory(&new, &ApInt::zero(8).into(), size)?;
        } else if name == "realloc" && self.number(call, 0)? != 0 {
            let old = call.arg(0)?;
            let kept = self.memory.object_of(old).map_or(0, |object| object.size.min(size));
            self.copy_memory(&new, old, kept, false)?;
            self.memory.free(old)?;
        }
        Ok(pointer(new))
    }

    fn bytes(&mut self, name: &str, call: &Call) -> Result<Reply> {
        if !matches!(name, "memcpy" | "memmove" | "memset" | "memchr" | "memcmp" | "bcmp") {
            return Ok(Unknown);
        }
        let (first, second, size) = (call.arg(0)?, call.arg(1)?, self.number(call, 2)?);
        match name {
            "memcpy" | "memmove" => self.copy_memory(first, second, size, name == "memmove")?,
            "memset" => self.fill_memory(first, second, size)?,
            "memchr" => {
                for offset in 0..size {
                    if self.load_byte(first, offset)? == self.number(call, 1)? as u8 {
                        return Ok(pointer(first.offset(offset)));
                    }
                }
                return Ok(Number(0));
            }
            _ => {
                for start in [first, second].into_iter().filter(|_| size != 0) {
                    self.access(start, size, Align::ONE, ModRef::READ)?;
                }
                return self.compare_bytes(first, second, size, false);
            }
        }
        Ok(pointer(first.clone()))
    }

    fn compare_bytes(&mut self, first: &Scalar, second: &Scalar, limit: u64, are_strings: bool) -> Result<Reply> {
        for offset in 0..limit {
            let (a, b) = (self.load_byte(first, offset)?, self.load_byte(second, offset)?);
            if a != b || are_strings && a == 0 {
                return Ok(Number(i64::from(a) - i64::from(b)));
            }
        }
        Ok(Number(0))
    }

    fn strings(&mut self, name: &str, call: &Call) -> Result<Reply> {
        let limit = match name {
            "strnlen" => self.number(call, 1)?,
            "strncmp" | "strncpy" | "strncat" => self.number(call, 2)?,
            _ => UNLIMITED,
        };
        Ok(match name {
            "strlen" | "strnlen" => Number(self.load_string(call.arg(0)?, limit)?.len() as i64),
            "strcmp" | "strncmp" => self.compare_bytes(call.arg(0)?, call.arg(1)?, limit, true)?,
            "strcpy" | "stpcpy" | "strncpy" | "strcat" | "strncat" => {
                let (start, text) = (call.arg(0)?, self.load_string(call.arg(1)?, limit)?);
                let skipped = if name.ends_with("cat") { self.string(call, 0)?.len() } else { 0 };
                let end = start.offset((skipped + text.len()) as u64);
                self.store_bytes(&start.offset(skipped as u64), &text)?;
                self.fill_memory(
                    &end,
                    &ApInt::zero(8).into(),
                    if name == "strncpy" { limit - text.len() as u64 } else { 1 },
                )?;
                pointer(if name == "stpcpy" { end } else { start.clone() })
            }
            "strchr" | "strrchr" => {
                let (text, wanted) = ([self.string(call, 0)?, vec![0]].concat(), self.number(call, 1)? as u8);
                let mut places = (0..text.len()).filter(|&index| text[index] == wanted);
                found(call.arg(0)?, if name == "strchr" { places.next() } else { places.next_back() })
            }
            "strstr" | "strspn" | "strcspn" | "strpbrk" => {
                let (text, other) = (self.string(call, 0)?, self.string(call, 1)?);
                let end = text.iter().position(|byte| other.contains(byte) != (name == "strspn"));
                match name {
                    "strstr" => found(call.arg(0)?, (0..=text.len()).find(|&start| text[start..].starts_with(&other))),
                    "strpbrk" => found(call.arg(0)?, end),
                    _ => Number(end.unwrap_or(text.len()) as i64),
                }
            }
            "atoi" | "atol" | "atoll" => {
                let text = self.string(call, 0)?;
                let text = text.trim_ascii_start();
                let digits = text.iter().skip(usize::from(matches!(text, [b'+' | b'-', ..])));
                let append = |number: i64, digit: &u8| number.wrapping_mul(10).wrapping_add((digit - b'0').into());
                let number = digits.take_while(|byte| byte.is_ascii_digit()).fold(0, append);
                Number(if text.starts_with(b"-") { number.wrapping_neg() } else { number })
            }
            _ => Unknown,
        })
    }

    fn process(&mut self, name: &str, call: &Call) -> Result<Reply> {
        match name {
            "exit" | "_exit" | "_Exit" => {
                let status = self.number(call, 0)? as u8;
                if name != "exit" {
                    self.at_exit.clear();
                }
                stop(StopKind::Exited(status), format!("the program exits with status {status}"))
            }
            "abort" | "_ZSt9terminatev" | "__cxa_pure_virtual" | "__stack_chk_fail" => {
                stop(StopKind::Aborted, format!("the program calls {name}"))
            }
            "__assert_fail" => {
                let assertion = self.string(call, 0)?;
                stop(StopKind::Aborted, format!("the assertion `{}` fails", String::from_utf8_lossy(&assertion)))
            }
            "atexit" | "__cxa_atexit" => {
                let Some(function) = self.function_at(call.arg(0)?) else {
                    return undefined("the handler is not a function");
                };
                let types = self.ctx.signature(self.module[function].value_type).map_or(&[][..], |it| &it.params);
                if !call.types[1..].starts_with(types) {
                    return undefined("the handler has the wrong parameters");
                }
                self.at_exit.push((function, call.args[1..=types.len()].to_vec()));
                Ok(Number(0))
            }
            "__errno_location" | "__error" => {
                if self.errno.is_none() {
                    self.errno = Some(self.allocate_string(ObjectKind::Outside, &[0; 3])?);
                }
                Ok(self.errno.clone().map_or(Number(0), pointer))
            }
            "__cxa_guard_acquire" => Ok(Number((self.load_byte(call.arg(0)?, 0)? == 0).into())),
            "__cxa_guard_release" => self.store_bytes(call.arg(0)?, &[1]).map(|()| Number(0)),
            "__cxa_guard_abort" => Ok(Number(0)),
            "__cxa_throw" => self.throw(call.arg(0)?, call.arg(1)?).map(|()| Unwound),
            "__cxa_rethrow" => self.rethrow().map(|()| Unwound),
            "_Unwind_Resume" => self.resume(&call.arg(0)?.clone().into()).map(|()| Unwound),
            "__cxa_begin_catch" => self.begin_catch(call.arg(0)?).map(Reply::Value),
            "__cxa_get_exception_ptr" => Ok(pointer(call.arg(0)?.clone())),
            "__cxa_end_catch" => {
                self.end_catch();
                Ok(Number(0))
            }
            _ => Ok(Unknown),
        }
    }

    fn numbers(&mut self, name: &str, call: &Call) -> Result<Reply> {
        let Ok(first) = call.arg(0) else { return Ok(Unknown) };
        if self.ctx.is_float(call.types[0]) {
            let stems = [Some(name), name.strip_suffix('f'), name.strip_suffix('l')];
            for stem in stems.into_iter().flatten() {
                if let Some(result) = self.maths(stem, call)? {
                    return Ok(Reply::Value(result));
                }
            }
        }
        let byte = first.bits.below(128).map(|byte| byte as u8);
        let test = |test: fn(&u8) -> bool| byte.as_ref().is_some_and(test).into();
        let signed = first.bits.to_i64().unwrap_or(0);
        let result = match name {
            "abs" | "labs" | "llabs" => signed.wrapping_abs(),
            "ffs" | "ffsl" | "ffsll" => (i64::from(signed.trailing_zeros()) + 1) % 65,
            "isalpha" => test(u8::is_ascii_alphabetic),
            "isalnum" => test(u8::is_ascii_alphanumeric),
            "isdigit" => test(u8::is_ascii_digit),
            "isxdigit" => test(u8::is_ascii_hexdigit),
            "islower" => test(u8::is_ascii_lowercase),
            "isupper" => test(u8::is_ascii_uppercase),
            "ispunct" => test(u8::is_ascii_punctuation),
            "isprint" => test(|byte| (b' '..=b'~').contains(byte)),
            "isspace" => test(|byte| matches!(byte, b' ' | 9..=13)),
            "toupper" => byte.map_or(signed, |byte| byte.to_ascii_uppercase().into()),
            "tolower" => byte.map_or(signed, |byte| byte.to_ascii_lowercase().into()),
            _ => return Ok(Unknown),
        };
        self.number(call, 0).map(|_| Number(result))
    }

    /// A function of `math.h`, named without the suffix for its type.
    fn maths(&mut self, stem: &str, call: &Call) -> Result<Option<Val>> {
        use Intrinsic::*;
        let (from, ty) = (call.types[0], call.data.ty);
        let intrinsic = match stem {
            "fmin" => Some(MinNum),
            "fmax" => Some(MaxNum),
            "scalbn" => Some(LdExp),
            _ => Intrinsic::from_name(stem).filter(|it| (FAbs..=LdExp).contains(it) && !matches!(it, SinCos | PowI)),
        };
        let arity = match intrinsic {
            Some(Fma | FMulAdd) => 3,
            Some(LdExp) => 2,
            _ => 1,
        };
        let last = call.arg(call.args.len().max(arity) - 1)?;
        let gives_integer = matches!(intrinsic, Some(LRound | LLRound | LRint | LLRint));
        let is_well_typed =
            call.types.iter().enumerate().all(|(index, &param)| {
                param == from || intrinsic == Some(LdExp) && index == 1 && self.ctx.is_int(param)
            }) && if gives_integer { self.ctx.is_int(ty) } else { ty == from };
        let Some(kind) = self.ctx.float_kind(from).filter(|_| is_well_typed) else { return Ok(None) };
        if let Some(intrinsic) = intrinsic {
            return self.float_intrinsic(intrinsic, call.types, ty, call.args).map(Some);
        }
        let [a, b] = [call.arg(0)?, last].map(|arg| ApFloat::from_bits(kind, &arg.bits));
        let result = if stem == "fmod" { Some(a.rem(b)) } else { float::approximate(stem, a, b) };
        self.number(call, 0).map(|_| result.map(|result| result.to_bits().into()))
    }
}
