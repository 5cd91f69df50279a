//! Locals whose address gets out on one path, and is used after the paths have joined.

use crate::random::builder::{Builder, Ty, Value};

const IDENTITY: &str = "define ptr @identity(ptr %p) noinline {\n  ret ptr %p\n}\n";
const KEEP: &str = "define void @keep(ptr %p, ptr %at) noinline {\n  store ptr %p, ptr %at\n  ret void\n}\n";

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Phi,
    Returned,
    Stored,
    StoredByCallee,
    Number,
}

impl Builder<'_> {
    /// In a function so small that nothing else needs a frame.
    pub(super) fn escape_in_callee(&mut self) -> Value {
        let value = if self.chance(50) { self.variable(Ty::int(32)) } else { self.any_value() };
        let (ty, condition) = (value.ty, self.condition(Ty::int(1)));
        let callee = self.function(&ty.to_string(), &[format!("{ty} %value"), "i1 %owns".into()], |inner| {
            let value = Value { ty, name: "%value".into() };
            inner.values.push(value.clone());
            let result = inner.escape(value, &Value { ty: Ty::int(1), name: "%owns".into() }, 0);
            inner.line(&format!("ret {result}"));
        });
        self.emit(ty, &format!("call {ty} {callee}({value}, {condition})"))
    }

    /// Puts the value into a local if the condition holds, and otherwise another into a global. Then loads it.
    pub(super) fn escape(&mut self, value: Value, condition: &Value, depth: u32) -> Value {
        let route = self.pick(&[Route::Phi, Route::Returned, Route::Stored, Route::StoredByCallee, Route::Number]);
        let (ty, count) = (value.ty, self.pick(&[1, 4, 40, 100]).min(8192 / value.ty.total_bits()));
        let (slot, spare, cell) = (self.local(format!("[{count} x {ty}]")), self.global(ty), self.global("i64"));
        let other = self.operand(ty);
        self.line(&format!("store {other}, ptr {spare}"));
        if !matches!(route, Route::Phi | Route::Returned) {
            self.hand_over(if route == Route::Number { route } else { Route::Stored }, &spare, &cell);
        }
        let (before, own, join) = (self.block.clone(), self.fresh("own"), self.fresh("join"));
        self.line(&format!("br {condition}, label %{own}, label %{join}"));

        self.start_block(&own);
        let (visible, has_markers, index) = (self.values.len(), self.chance(30), self.rng.u32(..count));
        if has_markers {
            self.line(&format!("call void @llvm.lifetime.start.p0(ptr {slot})"));
        }
        let place = self.named(&format!("getelementptr inbounds {ty}, ptr {slot}, i32 {index}"));
        self.line(&format!("store {value}, ptr {place}"));
        let handed = self.hand_over(route, &place, &cell);
        self.a_few_statements(1, depth.saturating_sub(1));
        self.values.truncate(visible);
        let own_end = self.block.clone();
        self.jump(&join);

        self.start_block(&join);
        let merged = self.named(&format!("phi ptr [ {spare}, %{before} ], [ {handed}, %{own_end} ]"));
        self.linger();
        self.a_few_statements(1, 0);
        let pointer = match route {
            Route::Phi | Route::Returned => merged,
            Route::Stored | Route::StoredByCallee => self.named(&format!("load volatile ptr, ptr {cell}")),
            Route::Number => {
                let address = self.emit(Ty::int(64), &format!("load volatile i64, ptr {cell}"));
                self.named(&format!("inttoptr {address} to ptr"))
            }
        };
        let volatile = self.pick(&["", " volatile"]);
        let result = self.emit(ty, &format!("load{volatile} {ty}, ptr {pointer}"));
        if has_markers {
            self.line(&format!("call void @llvm.lifetime.end.p0(ptr {slot})"));
        }
        result
    }

    /// Gives the pointer that goes on to the phi.
    fn hand_over(&mut self, route: Route, pointer: &str, cell: &str) -> String {
        match route {
            Route::Phi => {}
            Route::Returned => {
                self.helper(IDENTITY.into());
                return self.named(&format!("call ptr @identity(ptr {pointer})"));
            }
            Route::Stored => self.line(&format!("store ptr {pointer}, ptr {cell}")),
            Route::StoredByCallee => {
                self.helper(KEEP.into());
                self.line(&format!("call void @keep(ptr {pointer}, ptr {cell})"));
            }
            Route::Number => {
                let address = self.emit(Ty::int(64), &format!("ptrtoint ptr {pointer} to i64"));
                self.line(&format!("store {address}, ptr {cell}"));
            }
        }
        pointer.into()
    }

    /// A loop that needs no frame, and gives a signal time to arrive.
    fn linger(&mut self) {
        let (counter, rounds) = (self.global("i32"), self.pick(&[1, 8, 40]));
        let (again, done) = (self.fresh("linger"), self.fresh("done"));
        self.line(&format!("store volatile i32 {rounds}, ptr {counter}"));
        self.jump(&again);
        self.start_block(&again);
        let left = self.emit(Ty::int(32), &format!("load volatile i32, ptr {counter}"));
        let fewer = self.emit(left.ty, &format!("sub {left}, 1"));
        self.line(&format!("store volatile {fewer}, ptr {counter}"));
        let is_done = self.emit(Ty::int(1), &format!("icmp eq {fewer}, 0"));
        self.line(&format!("br {is_done}, label %{done}, label %{again}"));
        self.start_block(&done);
    }
}
