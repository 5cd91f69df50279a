//! The patterns that vectorisers make and that back ends look for, with near misses among them.

use super::builder::{Builder, Ty, Value};

impl Builder<'_> {
    pub fn idiom(&mut self) -> Value {
        let ty = Ty { lanes: self.pick(&[2, 4, 4, 8, 8, 16, 16, 32]), ..Ty::int(self.pick(&[8, 8, 16, 16, 32, 64])) };
        let ty = Ty { lanes: ty.lanes.min(1024 / ty.bits), ..ty };
        match self.rng.u32(..12) {
            0..3 => self.in_wide_lanes(ty),
            3 => {
                let wide = self.wider(ty);
                let value = self.variable(wide);
                self.clamp_and_narrow(value, ty)
            }
            4 => self.total(ty),
            5 => self.read_fields(ty),
            6 => self.write_fields(ty),
            7 => self.permutation(ty),
            8 => self.masked_access(ty),
            9 => self.conditional(ty),
            10 => self.exact_floats(ty),
            _ => {
                let a = self.variable(ty);
                self.values.push(a);
                self.operation()
            }
        }
    }

    fn wider(&mut self, ty: Ty) -> Ty {
        ty.with_bits((ty.bits << self.pick(&[1, 1, 2, 3])).min(64).min(2048 / ty.lanes))
    }

    fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Value {
        match op {
            "smin" | "smax" | "umin" | "umax" => self.intrinsic(op, &[a.clone(), b.clone()]),
            _ => self.emit(a.ty, &format!("{op} {a}, {}", b.name)),
        }
    }

    fn with_number(&mut self, op: &str, a: &Value, number: i128) -> Value {
        let number = number + if self.chance(7) && !op.contains("sh") { self.pick(&[-1, 1]) } else { 0 };
        let number = self.splat(a.ty, number << (128 - a.ty.bits) >> (128 - a.ty.bits));
        self.binary(op, a, &number)
    }

    fn extend(&mut self, how: &str, narrow: Value, wide: Ty) -> Value {
        let how = if self.chance(7) { self.pick(&["sext", "zext"]) } else { how };
        if narrow.ty == wide { narrow } else { self.emit(wide, &format!("{how} {narrow} to {wide}")) }
    }

    /// A vector, or a scalar in every lane, extended.
    fn term(&mut self, how: &str, ty: Ty, wide: Ty) -> Value {
        if self.chance(85) {
            let narrow = self.operand(ty);
            return self.extend(how, narrow, wide);
        }
        let narrow = self.variable(ty.scalar());
        let lane = self.extend(how, narrow, wide.scalar());
        let first = self.emit(wide, &format!("insertelement {wide} poison, {lane}, i32 0"));
        let splat = self.shuffle(&first, &first, (0..wide.lanes).map(|_| 0).collect());
        let label = self.fresh("next");
        self.line(&format!("br label %{label}"));
        self.start_block(&label);
        splat
    }

    fn wide_operation(&mut self, ty: Ty, wide: Ty) -> Value {
        let how = self.pick(&["sext", "zext"]);
        let [a, b] = [(); 2].map(|()| self.term(how, ty, wide));
        match self.rng.u32(..7) {
            0 => a,
            1 => self.binary("add", &a, &b),
            2 | 3 => {
                let difference = self.binary("sub", &a, &b);
                let is_strict = self.splat(Ty::int(1), false);
                if self.chance(65) {
                    self.intrinsic("abs", &[difference, is_strict])
                } else {
                    self.binary("mul", &difference, &difference)
                }
            }
            _ => self.binary("mul", &a, &b),
        }
    }

    fn in_wide_lanes(&mut self, ty: Ty) -> Value {
        let wide = self.wider(ty);
        let mut value = self.wide_operation(ty, wide);
        let amount = match self.rng.u32(..5) {
            0 => 0,
            1 | 2 => 1,
            3 => ty.bits - 1,
            _ => ty.bits.min(wide.bits - 1),
        };
        if amount > 0 && self.chance(50) {
            value = self.with_number("add", &value, 1 << (amount - 1));
        }
        let shift = self.pick(&["lshr", "ashr"]);
        let value = self.with_number(shift, &value, amount.into());
        if self.chance(20) { value } else { self.clamp_and_narrow(value, ty) }
    }

    fn clamp_and_narrow(&mut self, mut value: Value, ty: Ty) -> Value {
        let low = self.pick(&[0, -1 << (ty.bits - 1)]);
        let high = low + (1 << ty.bits) - 1;
        let steps: &[_] = match self.rng.u32(..8) {
            0 => &[("smax", low), ("smin", high)],
            1 => &[("smin", high), ("smax", low)],
            2 => &[("smax", low), ("umin", high)],
            3 => &[("umin", high)],
            4 => &[("smin", high)],
            _ => &[],
        };
        for &(op, limit) in steps {
            value = self.with_number(op, &value, limit);
        }
        self.convert(value, ty)
    }

    /// Now and then the lanes of a sum are read too, and must then stay apart.
    fn total(&mut self, ty: Ty) -> Value {
        let wide = self.wider(ty);
        let mut sum = self.wide_operation(ty, wide);
        for _ in 0..self.rng.u32(..3) {
            let term = self.wide_operation(ty, wide);
            sum = self.binary("add", &sum, &term);
            if self.chance(15) {
                self.values.push(sum.clone());
            }
        }
        self.call(wide.scalar(), &format!("vector.reduce.add.{}", wide.suffix()), &[sum])
    }

    fn shuffle(&mut self, a: &Value, b: &Value, mask: Vec<u32>) -> Value {
        let ty = Ty { lanes: mask.len() as u32, ..a.ty };
        let mask = Vec::from_iter(mask.iter().map(|lane| format!("i32 {lane}"))).join(", ");
        self.emit(ty, &format!("shufflevector {a}, {b}, <{} x i32> <{mask}>", ty.lanes))
    }

    fn read_fields(&mut self, ty: Ty) -> Value {
        let fields = self.pick(&[2, 2, 3, 4]);
        let wholes = [(); 2].map(|()| self.variable(Ty { lanes: fields * ty.lanes, ..ty }));
        let wide = if self.chance(50) { ty } else { self.wider(ty) };
        let how = self.pick(&["sext", "sext", "zext"]);
        let first = self.rng.u32(..fields);
        let [x, y] = [first, (first + 1) % fields].map(|field| {
            let [a, b] = wholes.each_ref().map(|whole| {
                let lanes = self.shuffle(whole, whole, (0..ty.lanes).map(|lane| field + lane * fields).collect());
                self.extend(how, lanes, wide)
            });
            self.binary(if wide == ty { "sub" } else { "mul" }, &a, &b)
        });
        self.binary("add", &x, &y)
    }

    fn write_fields(&mut self, ty: Ty) -> Value {
        let fields = self.rng.u32(2..=4);
        let [a, b] = [(); 2].map(|()| {
            let [a, b] = [(); 2].map(|()| self.operand(ty));
            self.shuffle(&a, &b, (0..2 * ty.lanes).collect())
        });
        self.shuffle(&a, &b, (0..fields * ty.lanes).map(|lane| lane % fields * ty.lanes + lane / fields).collect())
    }

    /// Short runs of lanes, from all over or from few places.
    fn permutation(&mut self, ty: Ty) -> Value {
        let ty = if self.chance(70) { Ty { lanes: self.pick(&[128, 256, 256]) / ty.bits, ..ty } } else { ty };
        let (a, b, lanes) = (self.variable(ty), self.operand(ty), ty.lanes);
        let limit = self.pick(&[lanes, 2 * lanes]);
        let (run, step) = (self.pick(&[1, 2, lanes / 4, lanes / 2, lanes]).max(1), self.pick(&[1, 1, 2, limit - 1]));
        let (stays_near, in_turns) = (self.chance(30), self.chance(20));
        let starts: Vec<_> = (0..lanes).map(|_| self.rng.u32(..limit) / self.pick(&[1, run]) * run).collect();
        let lane = |index: u32| {
            let lane = (starts[(index / run) as usize] + index % run * step) % limit;
            match () {
                _ if in_turns => starts[0] % 2 * lanes / 2 + index / 2 + index % 2 * lanes,
                _ if stays_near => lane / lanes * lanes + index / (lanes / 2) * (lanes / 2) + lane % (lanes / 2),
                _ => lane,
            }
        };
        self.shuffle(&a, &b, (0..lanes).map(lane).collect())
    }

    fn lane_condition(&mut self, lanes: u32) -> Value {
        let ty = Ty { lanes, ..Ty::int(self.pick(&[8, 16, 32, 32, 64]).min(1024 / lanes)) };
        let a = self.variable(ty);
        self.compare(a)
    }

    fn masked_access(&mut self, ty: Ty) -> Value {
        let ty = if self.chance(15) { Ty { lanes: ty.lanes - 1, ..ty } } else { ty };
        let mask = if self.chance(85) { self.lane_condition(ty.lanes) } else { self.constant(ty.with_bits(1)) };
        let (other, bits, suffix) = (self.operand(ty), mask.ty, ty.suffix());
        match self.rng.u32(..3) {
            0 => {
                self.helper(format!("declare {ty} @llvm.masked.load.{suffix}.p0(ptr, {bits}, {ty})\n"));
                self.emit(ty, &format!("call {ty} @llvm.masked.load.{suffix}.p0(ptr align 1 %in, {mask}, {other})"))
            }
            1 => {
                let (slot, value) = (self.fresh("%slot"), self.variable(ty));
                self.allocas += &format!("  {slot} = alloca {ty}\n");
                self.helper(format!("declare void @llvm.masked.store.{suffix}.p0({ty}, ptr, {bits})\n"));
                self.line(&format!("store {other}, ptr {slot}"));
                self.line(&format!("call void @llvm.masked.store.{suffix}.p0({value}, ptr align 1 {slot}, {mask})"));
                self.emit(ty, &format!("load {ty}, ptr {slot}"))
            }
            _ => {
                let indices = ty.with_bits(self.pick(&[8, 32, 64]));
                let any = self.variable(indices);
                let index = self.with_number("ashr", &any, (indices.bits - 5).into());
                let (pointers, name) = (format!("<{} x ptr>", ty.lanes), format!("gather.{suffix}.v{}p0", ty.lanes));
                let middle = self.emit(ty, "getelementptr i8, ptr %in, i32 256").name;
                let step = self.pick(&["i8", "i16", "i32", "i64", "[3 x i8]"]);
                let addresses = self.emit(ty, &format!("getelementptr {step}, ptr {middle}, {index}")).name;
                self.helper(format!("declare {ty} @llvm.masked.{name}({pointers}, {bits}, {ty})\n"));
                self.emit(
                    ty,
                    &format!("call {ty} @llvm.masked.{name}({pointers} align 1 {addresses}, {mask}, {other})"),
                )
            }
        }
    }

    fn conditional(&mut self, ty: Ty) -> Value {
        let mut condition = self.lane_condition(ty.lanes);
        if self.chance(30) {
            let (op, other) = (self.pick(&["and", "or", "xor"]), self.lane_condition(ty.lanes));
            condition = self.binary(op, &condition, &other);
        }
        let (a, op) = (self.variable(ty), self.pick(&["add", "sub", "or", "xor"]));
        match self.rng.u32(..5) {
            0 => {
                let name = self.pick(&["or", "and"]);
                self.call(Ty::int(1), &format!("vector.reduce.{name}.{}", condition.ty.suffix()), &[condition])
            }
            1 => self.emit(Ty::int(ty.lanes), &format!("bitcast {condition} to i{}", ty.lanes)),
            2 => {
                let bit = self.convert(condition, ty);
                if self.chance(50) { self.binary(op, &a, &bit) } else { self.binary(op, &bit, &a) }
            }
            _ => {
                let b = self.operand(ty);
                let changed = if self.chance(70) { self.binary(op, &a, &b) } else { self.binary(op, &b, &a) };
                let (x, y) = if self.chance(50) { (changed, a) } else { (a, changed) };
                self.emit(ty, &format!("select {condition}, {x}, {y}"))
            }
        }
    }

    /// Small whole numbers, so that fusing and reordering change nothing.
    fn exact_floats(&mut self, ty: Ty) -> Value {
        let ty = Ty { lanes: if self.chance(25) { 0 } else { ty.lanes.min(16) }, ..ty };
        let float = ty.with_float(self.pick(&["float", "double"]));
        let [a, b, c] = [(); 3].map(|()| {
            let byte = self.variable(ty.with_bits(8));
            let number = self.convert(byte, float);
            if self.chance(25) { self.emit(float, &format!("fneg {number}")) } else { number }
        });
        let product = self.binary("fmul contract", &a, &b);
        let op = self.pick(&["fadd contract", "fsub contract"]);
        let sum = if self.chance(50) { self.binary(op, &product, &c) } else { self.binary(op, &c, &product) };
        let test = self.pick(&["olt", "ole", "ogt", "uge"]);
        let holds = self.emit(ty.with_bits(1), &format!("fcmp nnan {test} {sum}, {}", a.name));
        let picked = self.emit(float, &format!("select nnan nsz {holds}, {sum}, {a}"));
        let result = if self.chance(50) { sum } else { picked };
        self.convert(result, ty)
    }
}
