//! The statements that particular rewrites look for, which chance alone would seldom make.

use super::Writer;

impl Writer {
    /// A short loop as people write them, whose count is known.
    pub(super) fn write_plain_loop(&mut self) {
        let [slot, top, end] = ["%i", "top", "end"].map(|stem| self.name(stem));
        self.slots += &format!("{slot} = alloca {}\n", self.ty);
        let (low, high) = (self.pick(&["0", "0", "1", "%y"]), self.pick(&["%x", "%x", "%z"]));
        let (start, bound, step, predicate) = match self.rng.u32(..6) {
            0 => (high, low, "-1", self.pick(&["ugt", "sgt"])),
            1 => (low, high, self.pick(&["1", "2"]), self.pick(&["ult", "ule"])),
            _ => (low, high, "1", self.pick(&["ult", "ult", "slt"])),
        };
        self.store(start, &slot);
        let enters = self.compare(predicate, start, bound);
        self.require(&enters, &end);
        self.counters.push(slot.clone());
        self.fall_into(&top);
        let kind = self.rng.u32(..5);
        for _ in 0..self.rng.u32(1..=2) {
            match kind {
                0 | 1 => self.write_check(),
                2 => self.write_neighbours(),
                3 => self.write_special_iteration(start, bound),
                _ => self.write_power_sum(),
            }
        }
        self.add_to(&slot, "", step);
        let next = self.load(&slot);
        let goes_on = self.compare(predicate, &next, bound);
        let hint = self.pick(&["", ", !llvm.loop !2"]);
        self.line(format!("br i1 {goes_on}, label %{top}, label %{end}{hint}\n{end}:"));
        self.counters.pop();
    }

    /// Something that is different near the start of the loop, or at its end.
    fn write_special_iteration(&mut self, start: &str, bound: &str) {
        let (edge, offset) = self.pick(&[(start, 0), (start, 1), (start, 2), (bound, -1), (bound, -1), (bound, 1)]);
        let (counter, limit) = (self.counter(), self.value(format!("add {} {edge}, {offset}", self.ty)));
        let predicate = self.pick(&super::PREDICATES);
        let test = self.compare(predicate, &counter, &limit);
        let earlier = self.load("%b");
        let chosen = self.value(format!("select i1 {test}, {0} {earlier}, {0} {counter}", self.ty));
        self.observe(&chosen);
        if self.rng.u32(..3) == 0 {
            self.store("%z", "%b");
        }
    }

    /// Like a bounds check: if it fails, the program exits with a digest of the index and of memory.
    pub(super) fn write_check(&mut self) {
        let index = if self.rng.bool() { self.counter() } else { self.expression() };
        let length = self.pick(&["%x", "%y", "%z"]);
        let predicate = self.pick(&["ult", "ult", "ult", "ule", "slt", "sge", "uge", "ne"]);
        let passes = self.compare(predicate, &index, length);
        let (on, fail) = (self.name("on"), self.name("fail"));
        self.line(format!("br i1 {passes}, label %{on}, label %{fail}\n{fail}:"));
        let shown = self.extended(&index);
        let marked = self.value(format!("add i64 {shown}, {}", self.names));
        let digest = self.value(format!("call i64 @digest(i64 {marked})"));
        let status = self.value(format!("trunc i64 {digest} to i32"));
        self.line(format!("call void @exit(i32 {status})\nunreachable\n{on}:"));
    }

    /// Adds a power of a counter to a variable.
    pub(super) fn write_power_sum(&mut self) {
        let (slot, mut term) = (self.pick(&["%a", "%b", "%c"]), self.counter());
        for _ in 0..self.rng.u32(0..=2) {
            let factor = self.counter();
            term = self.value(format!("mul {} {term}, {factor}", self.ty));
        }
        self.add_to(slot, "", &term);
    }

    /// Fills two neighbouring elements, or copies an element to its neighbour.
    pub(super) fn write_neighbours(&mut self) {
        let (counter, element) = (self.counter(), self.pick(&["i16", "i16", "i32"]));
        let index = self.extended(&counter);
        let middle = self.value("getelementptr i16, ptr @right, i64 40".into());
        let first = self.value(format!("getelementptr inbounds {element}, ptr {middle}, i64 {index}"));
        let second = self.value(format!("getelementptr inbounds i16, ptr {first}, i64 1"));
        let (from, to) = self.pick(&[(&first, &second), (&second, &first)]);
        if element == "i32" {
            return self.line(format!("store i16 257, ptr {from}, align 1\nstore i16 257, ptr {to}, align 1"));
        }
        let value = self.value(format!("load i16, ptr {from}, align 1"));
        self.line(format!("store i16 {value}, ptr {to}, align 1"));
    }

    /// A loop that counts the bits of `%a`, or the characters of a string, in `%b`.
    pub(super) fn write_counting_loop(&mut self) {
        let ty = self.ty.clone();
        let (step, test) = match self.rng.u32(..8) {
            0 => ("lshr", "and"),
            1 => ("shl", "sgt"),
            2 => ("lshr", "ugt"),
            3 => ("add", "string"),
            _ => (self.pick(&["lshr", "ashr", "shl", "and"]), "ne"),
        };
        let (top, end, limit) = (self.name("top"), self.name("end"), self.pick(&[1, 2, 3]));
        let goes_on = |writer: &mut Self| {
            let value = writer.load("%a");
            match test {
                "and" => {
                    let bit = writer.value(format!("and {ty} {value}, 1"));
                    writer.compare("eq", &bit, "0")
                }
                "string" => {
                    let index = writer.value(format!("sext {ty} {value} to i64"));
                    let address = writer.value(format!("getelementptr i8, ptr @text, i64 {index}"));
                    let character = writer.value(format!("load i8, ptr {address}"));
                    writer.value(format!("icmp ne i8 {character}, 0"))
                }
                "sgt" => writer.compare(test, &value, "-1"),
                "ugt" => writer.compare(test, &value, &limit.to_string()),
                _ => writer.compare(test, &value, "0"),
            }
        };
        let tests_first = self.rng.bool();
        self.fall_into(&top);
        if tests_first {
            let condition = goes_on(self);
            self.require(&condition, &end);
        }
        let now = self.load("%a");
        let operand = if step == "and" { self.value(format!("add {ty} {now}, -1")) } else { "1".into() };
        let next = self.value(format!("{step} {} {ty} {now}, {operand}", if step == "add" { "nsw" } else { "" }));
        self.store(&next, "%a");
        let amount = self.invariant();
        self.add_to("%b", "", &amount);
        let condition = if tests_first { "true".into() } else { goes_on(self) };
        let branch =
            if tests_first { format!("label %{top}") } else { format!("i1 {condition}, label %{top}, label %{end}") };
        self.line(format!("br {branch}, !llvm.loop !2\n{end}:"));
        self.store("%x", "%a");
    }

    /// Moves the variable that is the loop's bound against its counter, and returns its new value.
    pub(super) fn approach(&mut self, step: i32, predicate: &str) -> String {
        let flags = if predicate.starts_with('s') { "nsw" } else { "" };
        self.add_to("%c", flags, &(-step).to_string());
        self.load("%c")
    }

    fn add_to(&mut self, slot: &str, flags: &str, amount: &str) {
        let old = self.load(slot);
        let new = self.value(format!("add {flags} {} {old}, {amount}", self.ty));
        self.store(&new, slot);
    }
}
