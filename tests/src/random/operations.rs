//! Random instructions. Unless poison is allowed, each is guarded so that it has exactly one result.

use super::builder::{Builder, Ty, Value};

const INT_PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_PREDICATES: [&str; 14] =
    ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];

impl Builder<'_> {
    pub fn operation(&mut self) -> Value {
        let a = self.any_value();
        match self.rng.u32(..100) {
            0..12 => {
                let ty = self.element_like(a.ty);
                self.convert(a, ty)
            }
            12..20 => {
                let shape = if self.chance(70) { a.ty } else { a.ty.scalar() };
                let (condition, b) = (self.condition(shape), self.operand(a.ty));
                let (a, b) = if self.chance(50) { (a, b) } else { (b, a) };
                self.emit(a.ty, &format!("select {condition}, {a}, {b}"))
            }
            20..25 => self.compare(a),
            25..28 if self.features.poison || self.chance(20) => self.emit(a.ty, &format!("freeze {a}")),
            28..33 if self.features.allocas => self.through_memory(a),
            33..36 if self.features.calls => self.through_call(a),
            36..40 => self.reinterpret(a),
            40..44 if a.ty.lanes == 0 && self.features.max_lanes > 0 && a.ty.bits <= 64 => self.insert(a),
            40..58 if a.ty.lanes != 0 => self.across_lanes(a),
            _ if a.ty.float.is_some() => self.float_operation(a),
            58..70 => self.integer_intrinsic(a),
            _ => self.integer_operation(a),
        }
    }

    /// Bits of `i1` in as many lanes as `shape` has.
    pub fn condition(&mut self, shape: Ty) -> Value {
        let a = self.any_value();
        let a = if a.ty.lanes == shape.lanes { a } else { self.variable(shape) };
        if a.ty.bits == 1 { a } else { self.compare(a) }
    }

    pub fn compare(&mut self, a: Value) -> Value {
        let b = self.operand(a.ty).name;
        let op = match a.ty.float {
            Some(_) => format!("fcmp{} {}", self.flags(&["nnan"]), self.pick(&FLOAT_PREDICATES)),
            None => format!("icmp{} {}", self.flags(&["samesign"]), self.pick(&INT_PREDICATES)),
        };
        self.emit(a.ty.with_bits(1), &format!("{op} {a}, {b}"))
    }

    pub fn call(&mut self, result: Ty, name: &str, args: &[Value]) -> Value {
        self.call_returning(result, &result.to_string(), name, args)
    }

    fn call_returning(&mut self, result: Ty, written: &str, name: &str, args: &[Value]) -> Value {
        let types: Vec<_> = args.iter().map(|arg| arg.ty.to_string()).collect();
        self.helper(format!("declare {written} @llvm.{name}({})\n", types.join(", ")));
        let args: Vec<_> = args.iter().map(Value::to_string).collect();
        self.emit(result, &format!("call {written} @llvm.{name}({})", args.join(", ")))
    }

    pub fn intrinsic(&mut self, name: &str, args: &[Value]) -> Value {
        self.call(args[0].ty, &format!("{name}.{}", args[0].ty.suffix()), args)
    }

    /// To a type with as many lanes.
    pub fn convert(&mut self, a: Value, to: Ty) -> Value {
        let (sign, grows) = (self.pick(&["s", "u"]), to.bits > a.ty.bits);
        let op = match (a.ty.float, to.float) {
            _ if a.ty == to => return a,
            (None, None) if grows && sign == "s" => "sext".into(),
            (None, None) if grows => format!("zext{}", self.flags(&["nneg"])),
            (None, None) => format!("trunc{}", self.flags(&["nuw", "nsw"])),
            (None, Some(_)) => format!("{sign}itofp"),
            (Some(_), Some(_)) => if grows { "fpext" } else { "fptrunc" }.into(),
            (Some(_), None) if self.chance(30) => {
                return self.call(to, &format!("fpto{sign}i.sat.{}.{}", to.suffix(), a.ty.suffix()), &[a]);
            }
            (Some(_), None) => {
                let power = (to.bits - u32::from(sign == "s")).min(if a.ty.bits == 16 { 15 } else { 127 });
                let limit = self.splat(a.ty, format!("0x{:016X}", 2f64.powi(power as i32).to_bits())).name;
                let size = self.intrinsic("fabs", std::slice::from_ref(&a));
                let fits = self.emit(to.with_bits(1), &format!("fcmp olt {size}, {limit}"));
                let integer = self.emit(to, &format!("fpto{sign}i {} to {to}", if sign == "s" { a } else { size }));
                return self.emit(to, &format!("select {fits}, {integer}, {to} zeroinitializer"));
            }
        };
        self.emit(to, &format!("{op} {a} to {to}"))
    }

    fn shift_amount(&mut self, ty: Ty) -> Value {
        if self.chance(55) {
            let amount = self.rng.u32(..ty.bits);
            return self.splat(ty, amount);
        }
        let amount = self.variable(ty);
        if self.features.poison && self.chance(50) {
            return amount;
        }
        let mask = self.splat(ty, (1 << ty.bits.ilog2()) - 1);
        let flip = self.rng.u32(..=ty.bits - (1 << ty.bits.ilog2()));
        let (masked, flip) = (self.emit(ty, &format!("and {amount}, {}", mask.name)), self.splat(ty, flip));
        if ty.bits.is_power_of_two() { masked } else { self.emit(ty, &format!("add {masked}, {}", flip.name)) }
    }

    fn divisor(&mut self, ty: Ty) -> Value {
        if self.chance(45) {
            let number = self.number(ty.bits);
            return self.splat(ty, if matches!(&*number, "0" | "-1") { "1" } else { &number });
        }
        let (any, one, two) = (self.operand(ty), self.splat(ty, 1), self.splat(ty, 2));
        let next = self.emit(ty, &format!("add {any}, {}", one.name));
        let is_bad = self.emit(ty.with_bits(1), &format!("icmp ult {next}, {}", two.name));
        self.emit(ty, &format!("select {is_bad}, {one}, {any}"))
    }

    fn integer_operation(&mut self, a: Value) -> Value {
        let divides = (2..=self.features.max_division_bits).contains(&a.ty.bits);
        let (op, flags, b) = match self.rng.u32(..20) {
            0..7 => (self.pick(&["add", "add", "sub", "mul"]), self.flags(&["nuw", "nsw"]), self.operand(a.ty)),
            7..9 => ("shl", self.flags(&["nuw", "nsw"]), self.shift_amount(a.ty)),
            9..12 => (self.pick(&["lshr", "ashr"]), self.flags(&["exact"]), self.shift_amount(a.ty)),
            12 if divides => (self.pick(&["udiv", "sdiv"]), self.flags(&["exact"]), self.divisor(a.ty)),
            13 if divides => (self.pick(&["urem", "srem"]), String::new(), self.divisor(a.ty)),
            14..16 => ("or", self.flags(&["disjoint"]), self.operand(a.ty)),
            _ => (self.pick(&["and", "xor"]), String::new(), self.operand(a.ty)),
        };
        let (a, b) = if op == "sub" && self.chance(40) { (b, a) } else { (a, b) };
        self.emit(a.ty, &format!("{op}{flags} {a}, {}", b.name))
    }

    fn integer_intrinsic(&mut self, a: Value) -> Value {
        let (ty, sign) = (a.ty, self.pick(&["s", "u"]));
        let (name, b) = match self.rng.u32(..12) {
            0 if ty.bits.is_multiple_of(16) => return self.intrinsic("bswap", &[a]),
            0 | 1 => {
                let name = self.pick(&["ctpop", "bitreverse"]);
                return self.intrinsic(name, &[a]);
            }
            2 | 3 => {
                let is_strict = self.features.poison && self.chance(50);
                (self.pick(&["abs", "ctlz", "cttz"]).into(), self.splat(Ty::int(1), is_strict))
            }
            4 | 5 => {
                let (name, amount) = (self.pick(&["fshl", "fshr"]), self.operand(ty));
                let b = if self.chance(40) { a.clone() } else { self.variable(ty) };
                return self.intrinsic(name, &[a, b, amount]);
            }
            6 | 7 => {
                let (op, b, field) = (self.pick(&["add", "sub", "mul"]), self.operand(ty), self.rng.u32(..2));
                let pair = format!("{{ {ty}, {} }}", ty.with_bits(1));
                let both =
                    self.call_returning(ty, &pair, &format!("{sign}{op}.with.overflow.{}", ty.suffix()), &[a, b]);
                return self.emit(
                    if field == 0 { ty } else { ty.with_bits(1) },
                    &format!("extractvalue {pair} {}, {field}", both.name),
                );
            }
            8 if self.chance(50) => (format!("{sign}shl.sat"), self.shift_amount(ty)),
            8 => {
                let (result, b) =
                    (ty.with_bits(self.pick(&[2, 8, 32]).min(self.features.max_bits.max(2))), self.operand(ty));
                return self.call(result, &format!("{sign}cmp.{}.{}", result.suffix(), ty.suffix()), &[a, b]);
            }
            _ => (format!("{sign}{}", self.pick(&["min", "max", "add.sat", "sub.sat"])), self.operand(ty)),
        };
        self.intrinsic(&name, &[a, b])
    }

    fn float_operation(&mut self, a: Value) -> Value {
        let (b, flags) = (self.operand(a.ty), self.flags(&["nnan", "ninf", "nsz"]));
        // The C library's functions for the widest types differ between platforms.
        let has_library = self.features.library && a.ty.bits <= 80;
        match self.rng.u32(..16) {
            0 => self.emit(a.ty, &format!("fneg{flags} {a}")),
            1 => self.intrinsic("fabs", &[a]),
            2 => {
                let sign = self.replace_nan(b, "1.0");
                self.intrinsic("copysign", &[a, sign])
            }
            3 if has_library || self.features.poison => {
                // Adding zero hides which of two zeros was picked.
                let (name, zero) = (self.pick(&["minnum", "maxnum", "minimum", "maximum"]), self.splat(a.ty, "0.0"));
                let extreme = self.intrinsic(name, &[a, b]);
                if name.ends_with("imum") {
                    extreme
                } else {
                    self.emit(zero.ty, &format!("fadd {extreme}, {}", zero.name))
                }
            }
            4 | 5 if has_library => {
                let name = self.pick(&["sqrt", "floor", "ceil", "trunc", "rint", "round", "nearbyint"]);
                self.intrinsic(name, &[a])
            }
            6 if has_library && a.ty.bits > 16 => {
                let addend = self.operand(a.ty);
                self.intrinsic("fma", &[a, b, addend])
            }
            7 if has_library => self.emit(a.ty, &format!("frem {a}, {}", b.name)),
            _ => {
                let op = self.pick(&["fadd", "fsub", "fmul", "fdiv"]);
                self.emit(a.ty, &format!("{op}{flags} {a}, {}", b.name))
            }
        }
    }

    fn lane_index(&mut self, lanes: u32) -> Value {
        if self.chance(70) || self.features.max_bits < 32 {
            let lane = self.rng.u32(..lanes);
            return self.splat(Ty::int(32), lane);
        }
        let any = self.variable(Ty::int(32));
        self.emit(any.ty, &format!("urem {any}, {lanes}"))
    }

    fn insert(&mut self, lane: Value) -> Value {
        let ty = Ty { lanes: self.lanes().min(1024 / lane.ty.bits), ..lane.ty };
        let (vector, index) = (self.operand(ty), self.lane_index(ty.lanes));
        self.emit(ty, &format!("insertelement {vector}, {lane}, {index}"))
    }

    fn across_lanes(&mut self, a: Value) -> Value {
        let (ty, element) = (a.ty, a.ty.scalar());
        match self.rng.u32(..8) {
            0 | 1 => {
                let index = self.lane_index(ty.lanes);
                self.emit(element, &format!("extractelement {a}, {index}"))
            }
            2 => {
                let (lane, index) = (self.operand(element), self.lane_index(ty.lanes));
                self.emit(ty, &format!("insertelement {a}, {lane}, {index}"))
            }
            3 if ty.float.is_some() => {
                let (name, start) = (self.pick(&["fadd", "fmul"]), self.operand(element));
                self.call(element, &format!("vector.reduce.{name}.{}", ty.suffix()), &[start, a])
            }
            3 => {
                let name = self.pick(&["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"]);
                self.call(element, &format!("vector.reduce.{name}.{}", ty.suffix()), &[a])
            }
            _ => {
                let lanes = if self.chance(60) { ty.lanes } else { self.lanes().min(1024 / ty.bits).max(1) };
                let (b, start, step) = (self.operand(ty), self.rng.u32(..2 * ty.lanes), self.rng.u32(..5));
                let index = |lane| match self.rng.u32(..2 * ty.lanes) {
                    _ if self.features.poison && self.chance(8) => "i32 poison".to_owned(),
                    any => format!("i32 {}", if step < 3 { (start + lane * step) % (2 * ty.lanes) } else { any }),
                };
                let mask = Vec::from_iter((0..lanes).map(index)).join(", ");
                self.emit(Ty { lanes, ..ty }, &format!("shufflevector {a}, {b}, <{lanes} x i32> <{mask}>"))
            }
        }
    }

    fn reinterpret(&mut self, a: Value) -> Value {
        let total = a.ty.total_bits();
        let lanes = (0..=self.features.max_lanes).filter(|lanes| total.is_multiple_of(*lanes.max(&1)));
        let types: Vec<_> = lanes
            .map(|lanes| Ty { lanes, ..Ty::int(total / lanes.max(1)) })
            .filter(|ty| ty.bits <= self.features.max_bits)
            .collect();
        if types.is_empty() {
            return a;
        }
        let (a, to) = (self.replace_nan(a, "1.0"), self.pick(&types));
        self.emit(to, &format!("bitcast {a} to {to}"))
    }

    /// Stores it, perhaps overwrites or copies some of it, and loads it again.
    fn through_memory(&mut self, a: Value) -> Value {
        let (ty, bytes) = (a.ty, a.ty.total_bits() / 8);
        let [mut slot, copy] = ["%slot", "%copy"].map(|stem| self.fresh(stem));
        self.allocas += &format!("  {slot} = alloca {ty}\n");
        self.line(&format!("store {a}, ptr {slot}"));
        if ty.float.is_none() && ty.bits.is_multiple_of(8) && self.chance(60) {
            let size = self.pick(&[1, 2, 4, 8]).min(bytes);
            let (part, offset) = (self.operand(Ty::int(8 * size)), self.rng.u32(..=bytes - size));
            let address = self.emit(ty, &format!("getelementptr inbounds i8, ptr {slot}, i32 {offset}")).name;
            if self.chance(30) {
                return self.emit(part.ty, &format!("load {}, ptr {address}, align 1", part.ty));
            }
            self.line(&format!("store {part}, ptr {address}, align 1"));
        }
        if ty.total_bits().is_multiple_of(8) && self.chance(30) {
            self.allocas += &format!("  {copy} = alloca {ty}\n");
            self.helper("declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)\n".into());
            self.line(&format!("call void @llvm.memcpy.p0.p0.i32(ptr {copy}, ptr {slot}, i32 {bytes}, i1 false)"));
            slot = copy;
        }
        let volatile = if !self.features.poison && self.chance(50) { " volatile" } else { "" };
        self.emit(ty, &format!("load{volatile} {ty}, ptr {slot}"))
    }

    fn through_call(&mut self, a: Value) -> Value {
        let mut args: Vec<Value> = (0..self.rng.u32(..4)).map(|_| self.any_value()).collect();
        let (position, number) = (self.rng.u32(..=args.len() as u32) as usize, self.fresh(".pick"));
        args.insert(position, a.clone());
        let params: Vec<_> = args.iter().enumerate().map(|(index, arg)| format!("{} %p{index}", arg.ty)).collect();
        let (ty, name) = (a.ty, format!("{}{number}", self.name));
        self.helper(format!("define {ty} @{name}({}) noinline {{\n  ret {ty} %p{position}\n}}\n", params.join(", ")));
        self.emit(ty, &format!("call {ty} @{name}({})", Vec::from_iter(args.iter().map(Value::to_string)).join(", ")))
    }
}
