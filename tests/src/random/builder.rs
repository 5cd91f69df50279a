//! Writes a random function body: its types, constants, values and control flow.

use std::fmt;

use fastrand::Rng;

use super::Features;

const USUAL_WIDTHS: [u32; 7] = [8, 16, 32, 32, 64, 64, 1];
const ODD_WIDTHS: [u32; 22] = [1, 2, 3, 4, 5, 7, 9, 13, 17, 24, 31, 33, 48, 63, 65, 96, 127, 128, 128, 129, 256, 1024];
const LANES: [u32; 14] = [1, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 16, 32, 33];
const MAX_VECTOR_BITS: u32 = 1100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub bits: u32,
    pub float: Option<&'static str>,
    /// Zero for a scalar.
    pub lanes: u32,
}

impl Ty {
    pub const fn int(bits: u32) -> Self {
        Self { bits, float: None, lanes: 0 }
    }

    pub fn scalar(self) -> Self {
        Self { lanes: 0, ..self }
    }

    /// Integers in as many lanes.
    pub fn with_bits(self, bits: u32) -> Self {
        Self { bits, float: None, ..self }
    }

    pub fn with_float(self, name: &'static str) -> Self {
        let bits = [("half", 16), ("float", 32), ("double", 64), ("x86_fp80", 80)]
            .iter()
            .find(|it| it.0 == name)
            .map_or(128, |it| it.1);
        Self { bits, float: Some(name), ..self }
    }

    pub fn total_bits(self) -> u32 {
        self.bits * self.lanes.max(1)
    }

    /// As the name of an intrinsic spells it.
    pub fn suffix(self) -> String {
        let lanes = if self.lanes == 0 { String::new() } else { format!("v{}", self.lanes) };
        format!("{lanes}{}{}", if self.float.is_some() { "f" } else { "i" }, self.bits)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.float) {
            (1.., _) => write!(f, "<{} x {}>", self.lanes, self.scalar()),
            (_, Some(name)) => f.write_str(name),
            _ => write!(f, "i{}", self.bits),
        }
    }
}

/// Prints with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Ty,
    pub name: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub struct Builder<'a> {
    pub rng: &'a mut Rng,
    pub features: Features,
    /// The function's name, which its helpers' names start with.
    pub name: String,
    pub allocas: String,
    pub text: String,
    /// Declarations and other functions, each once.
    pub helpers: Vec<String>,
    /// Those that may be used here.
    pub values: Vec<Value>,
    /// How many bytes at `%in` new values may be loaded from.
    pub input_bytes: u32,
    /// What stands between the parameters and the body.
    pub attributes: String,
    /// How many generated functions lie between this one and the outermost.
    pub nesting: u32,
    pub block: String,
    count: u32,
}

impl<'a> Builder<'a> {
    pub fn new(rng: &'a mut Rng, features: Features, name: &str) -> Self {
        let (allocas, text, helpers, values) = Default::default();
        Self {
            rng,
            features,
            name: name.into(),
            allocas,
            text,
            helpers,
            values,
            input_bytes: 0,
            attributes: String::new(),
            nesting: 0,
            block: "entry".into(),
            count: 0,
        }
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.u32(..items.len() as u32) as usize].clone()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("{stem}{}", self.count)
    }

    pub fn line(&mut self, text: &str) {
        self.text += &format!("  {text}\n");
    }

    /// An instruction whose value is not offered to others.
    pub fn emit(&mut self, ty: Ty, text: &str) -> Value {
        let name = self.fresh("%v");
        self.line(&format!("{name} = {text}"));
        Value { ty, name }
    }

    pub fn width(&mut self) -> u32 {
        let bits = if self.chance(60) { self.pick(&USUAL_WIDTHS) } else { self.pick(&ODD_WIDTHS) };
        if bits <= self.features.max_bits { bits } else { self.rng.u32(1..=self.features.max_bits) }
    }

    /// A random element in as many lanes as `shape` has.
    pub fn element_like(&mut self, shape: Ty) -> Ty {
        let floats = self.features.floats;
        let ty = if !floats.is_empty() && self.chance(25) {
            shape.with_float(self.pick(floats))
        } else {
            shape.with_bits(self.width())
        };
        if ty.total_bits() > MAX_VECTOR_BITS || ty.lanes != 0 && ty.float.is_some() && ty.bits > 64 {
            shape.with_bits(8)
        } else {
            ty
        }
    }

    pub fn lanes(&mut self) -> u32 {
        self.pick(&LANES).min(self.features.max_lanes)
    }

    pub fn any_type(&mut self) -> Ty {
        let lanes = if self.chance(35) { self.lanes() } else { 0 };
        self.element_like(Ty { lanes, ..Ty::int(1) })
    }

    /// Mostly the edges. Numbers wider than the type wrap.
    pub fn number(&mut self, bits: u32) -> String {
        let width = bits.min(127);
        let number: i128 = match self.rng.u32(..8) {
            0..=2 => self.rng.i128(-2..9),
            3 => (1 << (width - 1)) - self.rng.i128(0..2),
            4 => (1 << self.rng.u32(..width)) - self.rng.i128(0..2),
            5 => -1 << self.rng.u32(..width),
            6 => self.rng.i128(-300..300),
            _ => self.rng.i128(..),
        };
        (number << (128 - width) >> (128 - width)).to_string()
    }

    pub fn literal(&mut self, ty: Ty) -> String {
        match (ty.lanes, ty.float) {
            _ if self.features.poison && self.chance(4) => self.pick(&["undef", "poison"]).into(),
            (0, None) => self.number(ty.bits),
            (0, _) => {
                self.pick(&["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "-2.5", "100.0", "0x7FF0000000000000"]).into()
            }
            _ if self.chance(50) => format!("splat ({} {})", ty.scalar(), self.literal(ty.scalar())),
            _ => {
                let lanes: Vec<_> =
                    (0..ty.lanes).map(|_| format!("{} {}", ty.scalar(), self.literal(ty.scalar()))).collect();
                format!("<{}>", lanes.join(", "))
            }
        }
    }

    /// The same number in every lane. For a float, one that a `double` holds.
    pub fn splat(&mut self, ty: Ty, number: impl fmt::Display) -> Value {
        if ty.float.is_some() && ty.bits > 64 {
            return self.emit(ty, &format!("fpext double {number} to {ty}"));
        }
        Value { ty, name: if ty.lanes == 0 { number.to_string() } else { format!("splat ({} {number})", ty.scalar()) } }
    }

    pub fn constant(&mut self, ty: Ty) -> Value {
        if ty.float.is_some() && ty.bits > 64 {
            let number = self.literal(ty.with_float("double"));
            return self.splat(ty, number);
        }
        Value { ty, name: self.literal(ty) }
    }

    /// A recent value of any type.
    pub fn any_value(&mut self) -> Value {
        if self.values.is_empty() || self.input_bytes != 0 && self.chance(15) {
            let ty = self.any_type();
            return self.variable(ty);
        }
        let recent = self.values.len().saturating_sub(if self.chance(70) { 2 } else { 12 });
        let candidates = self.values[recent..].to_vec();
        self.pick(&candidates)
    }

    pub fn operand(&mut self, ty: Ty) -> Value {
        if self.chance(35) { self.constant(ty) } else { self.variable(ty) }
    }

    /// A value that is not constant, if one can be had.
    pub fn variable(&mut self, ty: Ty) -> Value {
        let matching: Vec<_> = self.values.iter().filter(|value| value.ty == ty).cloned().collect();
        let alike: Vec<_> = self.values.iter().filter(|value| value.ty.lanes == ty.lanes).cloned().collect();
        let value = if !matching.is_empty() && (self.input_bytes == 0 || self.chance(40)) {
            return self.pick(&matching);
        } else if self.input_bytes != 0 {
            self.load_input(ty)
        } else if !alike.is_empty() {
            let value = self.pick(&alike);
            self.convert(value, ty)
        } else {
            return self.constant(ty);
        };
        self.values.push(value.clone());
        value
    }

    fn load_input(&mut self, ty: Ty) -> Value {
        let stored = if ty.float.is_some() && ty.bits > 64 {
            ty.with_float("double")
        } else {
            Ty { bits: ty.bits.next_multiple_of(8), ..ty }
        };
        let align = self.pick(&[1, 4, 16, 16]);
        let offset = self.rng.u32(..=self.input_bytes - stored.total_bits() / 8) / align * align;
        let address = self.emit(ty, &format!("getelementptr i8, ptr %in, i32 {offset}")).name;
        let loaded = self.emit(stored, &format!("load {stored}, ptr {address}, align {align}"));
        let loaded = self.replace_nan(loaded, "0x7FF8000000000000");
        let converted = self.convert(loaded, ty);
        self.flush_subnormal(converted)
    }

    fn flush_subnormal(&mut self, value: Value) -> Value {
        if self.features.subnormals || value.ty.float != Some("float") {
            return value;
        }
        let [low, high] = [("ogt", "0xB820000000000000"), ("olt", "0x3820000000000000")].map(|(test, limit)| {
            let limit = self.splat(value.ty, limit);
            self.emit(value.ty.with_bits(1), &format!("fcmp {test} {value}, {}", limit.name))
        });
        let is_tiny = self.emit(low.ty, &format!("and {low}, {}", high.name));
        self.emit(value.ty, &format!("select {is_tiny}, {} zeroinitializer, {value}", value.ty))
    }

    /// Which NaN an operation gives is not defined, so none may show its bits.
    pub fn replace_nan(&mut self, value: Value, number: &str) -> Value {
        if value.ty.float.is_none() {
            return value;
        }
        let is_nan = self.emit(value.ty.with_bits(1), &format!("fcmp uno {value}, {}", value.name));
        let other = self.splat(value.ty, number);
        self.emit(value.ty, &format!("select {is_nan}, {other}, {value}"))
    }

    pub fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            match self.rng.u32(..100) {
                0..8 if depth > 0 => self.branches(depth - 1),
                8..13 if depth > 0 && self.features.loops => self.repeat(depth - 1),
                kind => {
                    let value = match self.features.effects {
                        Some(effects) if kind < [50, 25, 0][self.nesting.min(2) as usize] => {
                            self.effect(effects, depth)
                        }
                        _ if self.features.idioms => self.idiom(),
                        _ => self.operation(),
                    };
                    let value = self.flush_subnormal(value);
                    self.values.push(value);
                }
            }
        }
    }

    pub fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.block = label.into();
    }

    /// A few statements that end in a value of this type, and the block where they end.
    fn arm(&mut self, ty: Ty, depth: u32) -> String {
        let (visible, count) = (self.values.len(), self.rng.u32(..3));
        self.statements(count, depth);
        let latest = self.values[visible..].last().filter(|value| value.ty.lanes == ty.lanes).cloned();
        let result = match latest {
            Some(value) => self.convert(value, ty),
            None => self.operand(ty),
        };
        self.values.truncate(visible);
        format!("[ {}, %{} ]", result.name, self.block)
    }

    fn branches(&mut self, depth: u32) {
        let (ty, end) = (self.any_value().ty, self.fresh("end"));
        let labels: Vec<String> =
            (0..if self.chance(75) { 2 } else { self.rng.u32(3..7) }).map(|_| self.fresh("arm")).collect();
        if let [first, second] = &labels[..] {
            let condition = self.condition(Ty::int(1));
            self.line(&format!("br {condition}, label %{first}, label %{second}"));
        } else {
            let (bits, first, step) = (self.width().max(4), self.rng.u32(..2), self.pick(&[1, 1, 3]));
            let (value, mask) = (self.variable(Ty::int(bits)), self.pick(&[7, 15, -1]));
            let value = self.emit(value.ty, &format!("and {value}, {mask}"));
            let cases = labels[1..]
                .iter()
                .zip(0..)
                .map(|(label, index)| format!(" i{bits} {}, label %{label}", first + index * step));
            self.line(&format!("switch {value}, label %{} [{} ]", labels[0], String::from_iter(cases)));
        }
        let mut incoming = Vec::new();
        for label in labels {
            self.start_block(&label);
            incoming.push(self.arm(ty, depth));
            self.line(&format!("br label %{end}"));
        }
        self.start_block(&end);
        let merged = self.emit(ty, &format!("phi {ty} {}", incoming.join(", ")));
        self.values.push(merged);
    }

    fn repeat(&mut self, depth: u32) {
        let counter = Ty::int(self.pick(&[4, 8, 32, 64]).min(self.features.max_bits.max(3)));
        let (start, limit) = (self.any_value(), self.operand(counter));
        let limit = self.emit(counter, &format!("and {limit}, 3"));
        let (before, header) = (self.block.clone(), self.fresh("loop"));
        let (index, carried) =
            (Value { ty: counter, name: self.fresh("%i") }, Value { name: self.fresh("%c"), ..start });
        self.line(&format!("br label %{header}"));
        self.start_block(&header);
        let phis = self.text.len();
        self.values.extend([index.clone(), carried.clone()]);
        let next = self.arm(start.ty, depth);
        let flags = self.flags(&["nuw", "nsw"]);
        let step = self.emit(counter, &format!("add{flags} {index}, 1"));
        let (again, exit) = (self.emit(Ty::int(1), &format!("icmp ult {index}, {}", limit.name)), self.fresh("exit"));
        self.line(&format!("br {again}, label %{header}, label %{exit}"));
        let counting =
            format!("  {} = phi {counter} [ 0, %{before} ], [ {}, %{} ]\n", index.name, step.name, self.block);
        self.text.insert_str(
            phis,
            &format!("{counting}  {} = phi {} [ {}, %{before} ], {next}\n", carried.name, start.ty, start.name),
        );
        self.start_block(&exit);
    }

    /// Some of these, each after a space, where poison is allowed.
    pub fn flags(&mut self, names: &[&str]) -> String {
        names.iter().filter(|_| self.features.poison && self.chance(25)).map(|name| format!(" {name}")).collect()
    }

    pub fn helper(&mut self, text: String) {
        if !self.helpers.contains(&text) {
            self.helpers.push(text);
        }
    }

    pub fn finish(&self, result: &str, params: &str) -> String {
        format!(
            "define {result} @{}({params}){} {{\nentry:\n{}{}}}\n",
            self.name, self.attributes, self.allocas, self.text
        )
    }
}
