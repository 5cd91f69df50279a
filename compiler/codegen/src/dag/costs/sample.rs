//! The function whose cost stands for that of some work. Its first block loads the operands, its second does the work,
//! and its third stores the result, so the second finds and leaves everything in registers.

use passlens_ir::{Intrinsic, Op};
use passlens_opt::{Element, Operand, Shape, Term, Work};

pub(super) const WORKING_BLOCK: usize = 1;

/// The integers whose comparison gives the condition for a `shape`. Conditions are taken to fill 128 bits or more.
pub(super) fn compared(shape: Shape) -> Shape {
    let bits = match shape.element.bits() {
        1 => (128 / shape.lanes).next_power_of_two().clamp(8, 32),
        bits => bits,
    };
    Element::Int(bits).times(shape.lanes)
}

fn of_lanes(scalar: &str, lanes: u32) -> String {
    if lanes == 1 { scalar.into() } else { format!("<{lanes} x {scalar}>") }
}

fn type_name(shape: Shape) -> String {
    match shape.element {
        Element::Int(bits) => of_lanes(&format!("i{bits}"), shape.lanes),
        Element::Float(16) => of_lanes("half", shape.lanes),
        Element::Float(32) => of_lanes("float", shape.lanes),
        Element::Float(_) => of_lanes("double", shape.lanes),
    }
}

fn condition_for(shape: Shape) -> Shape {
    Element::Int(1).times(shape.lanes)
}

/// `None` for work that it cannot describe.
pub(super) fn text(work: &Work, layout: &str, has_predicates: bool) -> Option<String> {
    let mut sample = Sample { operands: String::new(), steps: String::new(), count: 0, has_predicates };
    let result = sample.perform(work)?;
    let Sample { operands, steps, .. } = sample;
    let store = result.map(|result| format!("store {}, ptr %p", result.typed())).unwrap_or_default();
    Some(format!(
        "target datalayout = \"{layout}\"\ndefine void @sample(ptr %p) {{\nstart:\n{operands}br label %work\n\
         work:\n{steps}br label %end\nend:\n{store}\nret void\n}}"
    ))
}

struct Value {
    ty: String,
    name: String,
}

impl Value {
    fn typed(&self) -> String {
        format!("{} {}", self.ty, self.name)
    }
}

struct Sample {
    operands: String,
    steps: String,
    count: u32,
    has_predicates: bool,
}

impl Sample {
    fn fresh(&mut self, ty: String) -> Value {
        self.count += 1;
        Value { ty, name: format!("%v{}", self.count) }
    }

    fn loaded(&mut self, ty: String) -> Value {
        let value = self.fresh(ty);
        self.operands += &format!("{} = load volatile {}, ptr %p\n", value.name, value.ty);
        value
    }

    fn operand(&mut self, shape: Shape) -> Value {
        if shape.element == Element::Int(1) { self.condition(shape) } else { self.loaded(type_name(shape)) }
    }

    fn step(&mut self, shape: Shape, instruction: String) -> Value {
        let value = self.fresh(type_name(shape));
        self.steps += &format!("{} = {instruction}\n", value.name);
        value
    }

    fn call(&mut self, shape: Shape, intrinsic: Intrinsic, arguments: &[String]) -> Value {
        let flags = if matches!(shape.element, Element::Float(_)) { "reassoc nnan nsz" } else { "" };
        let arguments = arguments.join(", ");
        self.step(shape, format!("call {flags} {} @llvm.{}({arguments})", type_name(shape), intrinsic.name()))
    }

    fn binary(&mut self, name: &str, shape: Shape, result: Shape) -> Value {
        let (a, b) = (self.operand(shape), self.operand(shape));
        self.step(result, format!("{name} {}, {}", a.typed(), b.name))
    }

    fn condition(&mut self, shape: Shape) -> Value {
        self.binary("icmp sgt", compared(shape), condition_for(shape))
    }

    /// Without predicate registers, a condition is kept in lanes as wide as those that it is about.
    fn kept(&mut self, condition: Value, about: Shape) -> Value {
        if self.has_predicates || about.lanes == 1 {
            condition
        } else {
            self.cast(Op::SExt, &condition, compared(about))
        }
    }

    fn cast(&mut self, op: Op, value: &Value, to: Shape) -> Value {
        self.step(to, format!("{} {} to {}", op.name(), value.typed(), type_name(to)))
    }

    fn shuffle(&mut self, shape: Shape, a: &Value, b: &Value, mask: &[i32]) -> Value {
        let lane = |&lane: &i32| if lane < 0 { "i32 poison".into() } else { format!("i32 {lane}") };
        let lanes: Vec<_> = mask.iter().map(lane).collect();
        let mask = format!("<{} x i32> <{}>", lanes.len(), lanes.join(", "));
        let instruction = format!("shufflevector {}, {}, {mask}", a.typed(), b.typed());
        let result = self.step(shape, instruction);
        Value { ty: format!("<{} x {}>", lanes.len(), type_name(shape.element.times(1))), ..result }
    }

    fn splat(&mut self, shape: Shape) -> Value {
        let lane = self.operand(shape.element.times(1));
        if shape.lanes == 1 {
            return lane;
        }
        let first = self.step(shape, format!("insertelement {} poison, {}, i32 0", type_name(shape), lane.typed()));
        self.shuffle(shape, &first, &first, &vec![0; shape.lanes as usize])
    }

    fn load(&mut self, shape: Shape) -> Value {
        self.step(shape, format!("load {}, ptr %p, align {}", type_name(shape), lane_bytes(shape)))
    }

    fn store(&mut self, value: &Value, shape: Shape) {
        self.steps += &format!("store {}, ptr %p, align {}\n", value.typed(), lane_bytes(shape));
    }

    /// The address and the mask of a masked access.
    fn place(&mut self, shape: Shape, is_scattered: bool) -> [String; 2] {
        let align = lane_bytes(shape);
        if !is_scattered {
            return [format!("ptr align {align} %p"), self.condition(shape).typed()];
        }
        let addresses = self.loaded(of_lanes("ptr", shape.lanes));
        let everywhere = format!("{} splat (i1 true)", type_name(condition_for(shape)));
        [format!("{} align {align} {}", addresses.ty, addresses.name), everywhere]
    }

    fn arithmetic(&mut self, op: Op, shape: Shape, second: Operand) -> Value {
        let first = self.operand(shape).typed();
        let second = match second {
            _ if op == Op::FNeg => return self.step(shape, format!("fneg {first}")),
            Operand::Constant(number) if matches!(shape.element, Element::Int(_)) => match shape.lanes {
                1 => format!("{number}"),
                _ => format!("splat (i{} {number})", shape.element.bits()),
            },
            Operand::Uniform => self.splat(shape).name,
            _ => self.operand(shape).name,
        };
        self.step(shape, format!("{} {first}, {second}", op.name()))
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, shape: Shape) -> Option<Value> {
        use Intrinsic::*;
        let count = match intrinsic {
            FShl | FShr | Fma | FMulAdd => 3,
            SMax | SMin | UMax | UMin | SCmp | UCmp | CopySign | ATan2 | Pow => 2,
            _ if (SAddSat..=UShlSat).contains(&intrinsic) || (MinNum..=MaximumNum).contains(&intrinsic) => 2,
            Abs | BSwap | BitReverse | CtPop | Ctlz | Cttz | FAbs | Sqrt | Canonicalize => 1,
            _ if (Floor..=RoundEven).contains(&intrinsic) || (Sin..=TanH).contains(&intrinsic) => 1,
            _ if (Exp..=Log10).contains(&intrinsic) => 1,
            _ => return None,
        };
        let mut arguments: Vec<_> = (0..count).map(|_| self.operand(shape).typed()).collect();
        match intrinsic {
            Abs | Ctlz | Cttz => arguments.push("i1 false".into()),
            // Nearly all that a vectoriser meets are rotations by a constant.
            FShl | FShr if shape.lanes == 1 => arguments[2] = format!("{} 5", type_name(shape)),
            FShl | FShr => arguments[2] = format!("{} splat (i{} 5)", type_name(shape), shape.element.bits()),
            _ => {}
        }
        Some(self.call(shape, intrinsic, &arguments))
    }

    fn formula(&mut self, lanes: u32, terms: &[Term]) -> Option<Value> {
        let mut made: Vec<(Shape, Value)> = Vec::new();
        for &term in terms {
            let term_at = |index: u8| &made[usize::from(index)];
            let shape = match term {
                Term::Input(element) | Term::Constant(element, _) | Term::Cast(_, element, _) => element.times(lanes),
                Term::Binary(_, [first, _]) | Term::Call(_, [first, _]) => term_at(first).0,
            };
            let value = match term {
                Term::Input(_) => self.operand(shape),
                Term::Constant(element, number) => {
                    Value { ty: type_name(shape), name: format!("splat (i{} {number})", element.bits()) }
                }
                Term::Cast(op, _, operand) => self.cast(op, &term_at(operand).1, shape),
                Term::Binary(op, [a, b]) => {
                    self.step(shape, format!("{} {}, {}", op.name(), term_at(a).1.typed(), term_at(b).1.name))
                }
                Term::Call(intrinsic, operands) => {
                    self.call(shape, intrinsic, &operands.map(|term| term_at(term).1.typed()))
                }
            };
            made.push((shape, value));
        }
        made.pop().map(|(_, result)| result)
    }

    /// Gives the result, if the work has one.
    fn perform(&mut self, work: &Work) -> Option<Option<Value>> {
        let is_scattered = matches!(work, Work::Gather(_) | Work::Scatter(_));
        Some(Some(match *work {
            Work::Arithmetic(op, shape, second) => self.arithmetic(op, shape, second),
            Work::Intrinsic(intrinsic, shape) => self.intrinsic(intrinsic, shape)?,
            Work::CompareInts(predicate, shape) => {
                let condition = self.binary(&format!("icmp {}", predicate.name()), shape, condition_for(shape));
                self.kept(condition, shape)
            }
            Work::CompareFloats(predicate, shape) => {
                let condition = self.binary(&format!("fcmp {}", predicate.name()), shape, condition_for(shape));
                self.kept(condition, shape)
            }
            Work::Select(shape) => {
                let [condition, a, b] = [self.condition(shape), self.operand(shape), self.operand(shape)];
                self.step(shape, format!("select {}, {}, {}", condition.typed(), a.typed(), b.typed()))
            }
            Work::Cast { op, from, to } => {
                // Pointers count as integers here, so a cast of one is at most a change of width.
                let op = match op {
                    Op::PtrToInt | Op::IntToPtr | Op::PtrToAddr if from.bits() == to.bits() => Op::BitCast,
                    Op::PtrToInt | Op::IntToPtr | Op::PtrToAddr if from.bits() < to.bits() => Op::ZExt,
                    Op::PtrToInt | Op::IntToPtr | Op::PtrToAddr => Op::Trunc,
                    op => op,
                };
                let value = if from.element == Element::Int(1) { self.condition(to) } else { self.operand(from) };
                let result = self.cast(op, &value, to);
                if to.element == Element::Int(1) { self.kept(result, from) } else { result }
            }
            Work::MaskedLoad(shape) | Work::Gather(shape) if shape.lanes > 1 => {
                let [address, mask] = self.place(shape, is_scattered);
                let intrinsic = if is_scattered { Intrinsic::MaskedGather } else { Intrinsic::MaskedLoad };
                self.call(shape, intrinsic, &[address, mask, format!("{} poison", type_name(shape))])
            }
            Work::MaskedStore(shape) | Work::Scatter(shape) if shape.lanes > 1 => {
                let [address, mask] = self.place(shape, is_scattered);
                let intrinsic = if is_scattered { Intrinsic::MaskedScatter } else { Intrinsic::MaskedStore };
                let value = self.operand(shape).typed();
                self.steps += &format!("call void @llvm.{}({value}, {address}, {mask})\n", intrinsic.name());
                return Some(None);
            }
            Work::Load(shape) | Work::MaskedLoad(shape) | Work::Gather(shape) => self.load(shape),
            Work::Store(shape) | Work::MaskedStore(shape) | Work::Scatter(shape) => {
                let value = self.operand(shape);
                self.store(&value, shape);
                return Some(None);
            }
            Work::ExtendingLoad { op, from, to } => {
                let narrow = self.load(from);
                self.cast(op, &narrow, to)
            }
            Work::TruncatingStore { from, to } => {
                let wide = self.operand(from);
                let narrow = self.cast(Op::Trunc, &wide, to);
                self.store(&narrow, to);
                return Some(None);
            }
            Work::Shuffle(shape, _) | Work::Insert(shape, _) | Work::Extract(shape, _) | Work::Reduce(_, shape)
                if shape.lanes == 1 =>
            {
                return Some(None);
            }
            Work::Shuffle(shape, ref mask) => {
                let a = self.operand(shape);
                let b = if shape.element == Element::Int(1) { None } else { Some(self.operand(shape)) };
                self.shuffle(shape, &a, b.as_ref().unwrap_or(&a), mask)
            }
            Work::Formula(lanes, ref terms) => self.formula(lanes, terms)?,
            Work::Splat(shape) => self.splat(shape),
            Work::Insert(shape, lane) => {
                let (vector, scalar) = (self.operand(shape), self.operand(shape.element.times(1)));
                self.step(shape, format!("insertelement {}, {}, i32 {lane}", vector.typed(), scalar.typed()))
            }
            Work::Extract(shape, lane) => {
                let vector = self.operand(shape);
                self.step(shape.element.times(1), format!("extractelement {}, i32 {lane}", vector.typed()))
            }
            Work::Reduce(intrinsic, shape) => {
                let scalar = shape.element.times(1);
                let has_start = matches!(intrinsic, Intrinsic::ReduceFAdd | Intrinsic::ReduceFMul);
                let mut arguments: Vec<_> = has_start.then(|| self.operand(scalar).typed()).into_iter().collect();
                arguments.push(self.operand(shape).typed());
                self.call(scalar, intrinsic, &arguments)
            }
        }))
    }
}

fn lane_bytes(shape: Shape) -> u32 {
    shape.element.bits().div_ceil(8).next_power_of_two()
}
