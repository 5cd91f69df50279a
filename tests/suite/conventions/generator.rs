//! Writes the chains of calls.

use std::fmt::Write;

use fastrand::Rng;

use super::arguments::*;

const CHAINS: u32 = 30;
const SHARED: [&str; 8] =
    ["ccc", "fastcc", "tailcc", "swiftcc", "swifttailcc", "ghccc", "preserve_mostcc", "preserve_allcc"];
const X86_ONLY: [&str; 3] = ["preserve_nonecc", "win64cc", "coldcc"];
/// LLVM has no `coldcc` there.
const ON_AARCH64: [&str; 3] = ["ccc", "preserve_nonecc", "aarch64_vector_pcs"];

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    X86,
    Arm,
    AArch64,
}

struct Function {
    name: String,
    convention: &'static str,
    result: String,
    arguments: Vec<Argument>,
}

impl Function {
    fn with(&self, operand: impl Fn(usize, Argument) -> String) -> String {
        let each = |(index, &argument): (usize, &Argument)| argument.declaration() + " " + &operand(index, argument);
        let list: Vec<_> = self.arguments.iter().enumerate().map(each).collect();
        format!("{} {} @{}({})", self.convention, self.result, self.name, list.join(", "))
    }

    fn declaration(&self) -> String {
        format!("declare {} nounwind\n", self.with(|_, _| String::new()))
    }

    /// The start of the definition, which checks the arguments.
    fn opening(&self, chain: u32) -> String {
        let name = |index, argument: Argument| match argument.kind {
            Kind::Error => "%error".into(),
            _ => format!("%a{index}"),
        };
        let checks = self.arguments.iter().enumerate().map(|(index, it)| it.check(&name(index, *it), chain));
        format!("define {} nounwind {{\n{}", self.with(name), String::from_iter(checks))
    }
}

struct Generator {
    rng: Rng,
    family: Family,
    is_windows: bool,
    callers: String,
    relays: String,
    leaves: String,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    fn argument(&mut self, kind: Kind) -> Argument {
        Argument { kind, value: self.rng.u32(1..1 << 30) }
    }

    fn convention(&mut self) -> &'static str {
        let own: &[_] = match self.family {
            Family::X86 => &X86_ONLY,
            Family::Arm => &[],
            Family::AArch64 => &ON_AARCH64,
        };
        let all = [&SHARED[..], &["tailcc"], own].concat();
        self.pick(&all)
    }

    fn arguments(&mut self, convention: &str) -> Vec<Argument> {
        let mut kinds = Vec::new();
        for _ in 0..self.rng.u32(..if convention == "ghccc" { 5 } else { 16 }) {
            kinds.push(match convention {
                "ghccc" => self.pick(&[I32, I32, I64, FLOAT, DOUBLE]),
                // LLVM puts the address in a register, and then looks for the bytes on the stack.
                "preserve_nonecc" if self.family == Family::AArch64 => self.pick(&PLAIN),
                _ if self.rng.u32(..14) == 0 => Kind::ByValue(self.rng.u32(1..9)),
                _ if self.family == Family::AArch64 && self.rng.bool() => self.pick(&UNUSUAL),
                _ => self.pick(&PLAIN),
            });
        }
        if convention.starts_with("swift") {
            kinds.extend(["swiftself", "swiftasync"].map(Kind::Pinned).into_iter().filter(|_| self.rng.bool()));
        } else if matches!(convention, "ccc" | "win64cc") && self.rng.u32(..4) == 0 {
            kinds.insert(0, Kind::Pinned("nest"));
        }
        kinds.into_iter().map(|kind| self.argument(kind)).collect()
    }

    fn overwrite_registers(&self) -> String {
        let (lines, names): (Vec<_>, Vec<_>) = if self.family == Family::X86 {
            let general = "rax rcx rdx rbx rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split(' ');
            let vectors = (0..16).map(|n| (format!("pcmpeqd %xmm{n}, %xmm{n}"), format!("~{{xmm{n}}}")));
            general.map(|reg| (format!("notq %{reg}"), format!("~{{{reg}}}"))).chain(vectors).unzip()
        } else if self.family == Family::AArch64 {
            let vectors = (0..32).map(|n| (format!("movi v{n}.16b, #{n}"), format!("~{{v{n}}}")));
            let general = (0..29).filter(|&n| n != 18).map(|n| (format!("mvn x{n}, x{n}"), format!("~{{x{n}}}")));
            general.chain(vectors).unzip()
        } else {
            let floats = (0..16).map(|n| (format!("vmov d{n}, r0, r0"), format!("~{{d{n}}}")));
            (0..13).map(|n| (format!("mvn r{n}, r{n}"), format!("~{{r{n}}}"))).chain(floats).unzip()
        };
        format!("  call void asm sideeffect \"{}\", \"{}\"()\n", lines.join("\\0A"), names.join(","))
    }

    fn chain(&mut self, chain: u32) {
        let first = self.convention();
        let second = if self.rng.u32(..3) == 0 { self.convention() } else { first };
        // LLVM's `coldcc` restores any other register over the result, and its `ghccc` on ARM loses `lr` when it is
        // short of registers.
        let involves = |convention| [first, second].contains(&convention);
        let is_limited = involves("coldcc") || involves("ghccc") && self.family != Family::X86;
        let members = self.pick(if is_limited { &RESULTS[..2] } else { &RESULTS });
        let results: Vec<_> = members.iter().map(|&kind| self.argument(kind)).collect();
        let types: Vec<_> = results.iter().map(|result| result.declaration()).collect();
        let result = if results.is_empty() { "void".into() } else { format!("{{ {} }}", types.join(", ")) };

        let mut arguments = self.arguments(first);
        let is_alike = first == second && !first.contains("tail") && self.rng.bool();
        let mut passed = if is_alike { arguments.clone() } else { self.arguments(second) };
        // These have to restore the registers of arguments, so a jump cannot change those.
        let is_frozen = matches!(first, "preserve_mostcc" | "preserve_allcc" | "coldcc");
        for argument in passed.iter_mut().filter(|it| is_alike && !is_frozen && !matches!(it.kind, Kind::Pinned(_))) {
            let fresh = self.argument(argument.kind);
            let others: Vec<_> = arguments.iter().copied().filter(|it| it.kind == fresh.kind).chain([fresh]).collect();
            *argument = self.pick(&others);
        }
        let error = (first == "swiftcc" && second == first && self.rng.bool()).then(|| self.argument(Kind::Error));
        arguments.extend(error);
        passed.extend(error);
        let has_memory = passed.iter().any(|it| matches!(it.kind, Kind::ByValue(_) | Kind::Plain(.., "i128")));
        let passes_copies = has_memory && (self.is_windows || matches!(first, "win64cc" | "preserve_nonecc"));
        let can_jump = first == second && !passes_copies && (first.contains("tail") || is_alike);
        let is_by_value = |it: &Argument| matches!(it.kind, Kind::ByValue(_));
        let is_verified = !first.contains("tail") || !arguments.iter().chain(&passed).any(is_by_value);
        let can_jump = can_jump && is_verified;
        let marker = self.pick(if can_jump { &["musttail", "musttail", "tail", ""] } else { &["tail", ""] });

        let relay = Function { name: format!("relay{chain}"), convention: first, result: result.clone(), arguments };
        let leaf = Function { name: format!("leaf{chain}"), convention: second, result, arguments: passed };
        let thrown = error.map(|error| pointer(error.value + 1));
        self.write_caller(&relay, &results, error.zip(thrown), chain);
        self.write_relay(&relay, &leaf, marker, chain);
        self.write_leaf(&leaf, &results, thrown, chain);
    }

    fn write_caller(
        &mut self,
        relay: &Function,
        results: &[Argument],
        error: Option<(Argument, Argument)>,
        chain: u32,
    ) {
        let mut text = format!("define void @caller{chain}() nounwind {{\n");
        let mut globals = String::new();
        // There, half of some vector registers survives a call.
        let vectors = &[VECTOR; 3][..if self.family == Family::AArch64 { 3 } else { 0 }];
        let kept: Vec<_> =
            [&[I32; 12], &[DOUBLE; 12], vectors].concat().into_iter().map(|kind| self.argument(kind)).collect();
        for (index, value) in kept.iter().enumerate() {
            let ty = value.declaration();
            let Kind::Plain(.., integer) = value.kind else { continue };
            _ = writeln!(globals, "@kept{chain}.{index} = global {integer} {}, align 16", value.bits(integer));
            _ = writeln!(text, "  %k{index} = load volatile {ty}, ptr @kept{chain}.{index}");
        }
        if let Some((before, _)) = error {
            let before = pointer(before.value).constant();
            _ = writeln!(text, "  %error = alloca swifterror ptr\n  store ptr {before}, ptr %error");
        }
        let named = if results.is_empty() { "" } else { "%all = " };
        _ = writeln!(text, "  {named}call {}", relay.with(|_, argument| argument.constant()));
        for (index, member) in results.iter().enumerate() {
            _ = writeln!(text, "  %r{index} = extractvalue {} %all, {index}", relay.result);
            text += &member.check(&format!("%r{index}"), chain);
        }
        text.extend(error.map(|(_, after)| Argument { kind: Kind::Error, ..after }.check("%error", chain)));
        text.extend(kept.iter().enumerate().map(|(index, value)| value.check(&format!("%k{index}"), chain)));
        let text = globals + &text + "  ret void\n}\n";
        // On ARM, LLVM's callers expect a multiple of 16 bytes to be popped, and its callees pop a multiple of 8.
        if relay.convention.contains("tail") && self.family == Family::Arm {
            self.relays += &text;
            _ = writeln!(self.callers, "declare void @caller{chain}()");
        } else {
            self.callers += &(relay.declaration() + &text);
        }
    }

    fn write_relay(&mut self, relay: &Function, leaf: &Function, marker: &str, chain: u32) {
        let operand = |_, argument: Argument| match relay.arguments.iter().position(|&own| own == argument) {
            Some(index) if argument.kind != Kind::Error => format!("%a{index}"),
            _ => argument.constant(),
        };
        let framed = |object| format!("  %object = alloca {object}\n  store volatile i8 1, ptr %object\n");
        let mut body = match self.rng.u32(..6) {
            0..3 => self.overwrite_registers(),
            _ if [relay.convention, leaf.convention].contains(&"ghccc") => String::new(),
            3 => framed("i8, align 64"),
            4 => format!(
                "  %count = load volatile i32, ptr getelementptr (i32, ptr @counting, i32 9)\n{}",
                framed("i8, i32 %count")
            ),
            _ => String::new(),
        };
        let mut call = leaf.with(operand);
        // These two may have no register left for the destination of a jump.
        if self.rng.bool() && (marker != "musttail" || !matches!(relay.convention, "ccc" | "coldcc")) {
            _ = writeln!(self.relays, "@to{chain} = global ptr @{}", leaf.name);
            _ = writeln!(body, "  %callee = load volatile ptr, ptr @to{chain}");
            call = call.replace(&format!("@{}", leaf.name), "%callee");
        }
        let (named, returned) = if leaf.result == "void" { ("", "") } else { ("%r = ", "%r") };
        let call = format!("  {named}{marker} call {call}\n  ret {} {returned}\n}}\n", leaf.result);
        self.relays += &[leaf.declaration(), relay.opening(chain), body, call].concat();
    }

    fn write_leaf(&mut self, leaf: &Function, results: &[Argument], thrown: Option<Argument>, chain: u32) {
        let mut text = leaf.opening(chain);
        // On AArch64, LLVM saves so many registers at offsets that `stp` cannot reach.
        let is_spared = leaf.convention == "ghccc" && self.family != Family::X86
            || leaf.convention == "preserve_allcc" && self.family == Family::AArch64;
        text.extend((!is_spared).then(|| self.overwrite_registers()));
        text.extend(thrown.map(|thrown| format!("  store ptr {}, ptr %error\n", thrown.constant())));
        let members: Vec<_> = results.iter().map(|member| member.declaration() + &member.constant()).collect();
        let value = if results.is_empty() { String::new() } else { format!("{{ {} }}", members.join(", ")) };
        _ = writeln!(self.leaves, "{text}  ret {} {value}\n}}", leaf.result);
    }
}

/// The callers, the relays and the leaves. `main` returns the number of the last chain that went wrong.
pub fn modules(seed: u64, family: Family, is_windows: bool) -> [String; 3] {
    let counting: Vec<_> = (0..16).map(|number| format!("i32 {number}")).collect();
    let data = format!("@counting = internal constant [16 x i32] [{}]\n", counting.join(", "));
    let start = |wrong: &str| format!("{data}@wrong = {wrong}\n");
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        family,
        is_windows,
        callers: start("dso_local global i32 0"),
        relays: start("external dso_local global i32"),
        leaves: start("external dso_local global i32"),
    };
    (1..=CHAINS).for_each(|chain| generator.chain(chain));
    let calls: String = (1..=CHAINS).map(|chain| format!("  call void @caller{chain}()\n")).collect();
    let main = format!("define i32 @main() {{\n{calls}  %wrong = load i32, ptr @wrong\n  ret i32 %wrong\n}}\n");
    [generator.callers + &main, generator.relays, generator.leaves]
}
