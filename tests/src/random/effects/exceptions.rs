//! C++ exceptions, which are thrown, pass through cleanups, and are caught.

use super::{Effects, list};
use crate::random::builder::{Builder, Ty, Value};

/// `@raise` throws its second argument: as an `int` if the first is 1 or 2, as an `unsigned` if that is 3.
const RUNTIME: &str = "@_ZTIi = external constant ptr
@_ZTIj = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(SIZE)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
define void @raise(i2 %how, i32 %payload) noinline {
  %stays = icmp eq i2 %how, 0
  br i1 %stays, label %return, label %throw
return:
  ret void
throw:
  %object = call ptr @__cxa_allocate_exception(SIZE 4)
  store i32 %payload, ptr %object
  %is_unsigned = icmp eq i2 %how, 3
  %type = select i1 %is_unsigned, ptr @_ZTIj, ptr @_ZTIi
  call void @__cxa_throw(ptr %object, ptr %type, ptr null) noreturn
  unreachable
}
";
const PERSONALITY: &str = " personality ptr @__gxx_personality_v0";
const WORD: Ty = Ty::int(32);
const HOW: Ty = Ty::int(2);

impl Builder<'_> {
    /// Gives what the handler makes of the exception, or else what the call returns.
    pub(super) fn catch(&mut self, effects: Effects) -> Value {
        self.helper(RUNTIME.replace("SIZE", &format!("i{}", effects.size_bits)));
        let (trace, levels) = (self.local(WORD), self.rng.u32(..3));
        self.line(&format!("store i32 1, ptr {trace}"));
        let how = self.operand(HOW);
        let call = self.unwinding_call(effects, &how, &trace, levels);
        let [returns, lands, handles, passes, end] =
            ["returns", "lands", "handles", "passes", "end"].map(|it| self.fresh(it));
        let returned = self.invoke(&call, &returns, &lands);
        self.start_block(&returns);
        self.jump(&end);

        self.start_block(&lands);
        let rest = self.pick(&["null", "@_ZTIj"]);
        let pad = self.named(&format!("landingpad {{ ptr, i32 }} catch ptr @_ZTIi catch ptr {rest}"));
        let [object, selector] = [0, 1].map(|field| self.named(&format!("extractvalue {{ ptr, i32 }} {pad}, {field}")));
        let of_int = self.named("call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)");
        let is_int = self.named(&format!("icmp eq i32 {selector}, {of_int}"));
        let payload = self.named(&format!("call ptr @__cxa_begin_catch(ptr {object})"));
        self.line(&format!("br i1 {is_int}, label %{handles}, label %{passes}"));

        self.start_block(&handles);
        let (visible, caught) = (self.values.len(), self.emit(WORD, &format!("load i32, ptr {payload}")));
        self.values.push(caught.clone());
        self.a_few_statements(2, 0);
        let live = self.variable(WORD);
        let handled = self.mix(caught, live);
        self.values.truncate(visible);
        let handler_end = self.block.clone();
        self.line("call void @__cxa_end_catch()");
        self.jump(&end);

        self.start_block(&passes);
        self.line("call void @__cxa_end_catch()");
        self.jump(&end);

        self.start_block(&end);
        let incoming = format!("[ {returned}, %{returns} ], [ {}, %{handler_end} ], [ 77, %{passes} ]", handled.name);
        let result = self.emit(WORD, &format!("phi i32 {incoming}"));
        let traced = self.emit(WORD, &format!("load i32, ptr {trace}"));
        self.mix(result, traced)
    }

    fn invoke(&mut self, call: &str, returns: &str, lands: &str) -> String {
        if !self.attributes.ends_with(PERSONALITY) {
            self.attributes += PERSONALITY;
        }
        self.named(&format!("invoke {call} to label %{returns} unwind label %{lands}"))
    }

    /// The text after `call` or `invoke`, for a new function that returns an `i32` or throws from `levels` calls down.
    fn unwinding_call(&mut self, effects: Effects, how: &Value, trace: &str, levels: u32) -> String {
        let convention = self.pick(effects.conventions);
        let count = self.pick(&[0, 2, 9]);
        let args: Vec<Value> = (0..count).map(|_| self.any_value()).collect();
        let params: Vec<_> =
            args.iter().zip(0..).map(|(arg, index)| Value { ty: arg.ty, name: format!("%a{index}") }).collect();
        let own = ["i2 %how".into(), "ptr %trace".into()].into_iter().chain(params.iter().map(Value::to_string));
        let callee = self.function(&format!("{convention} i32"), &Vec::from_iter(own), |inner| {
            inner.values = params.clone();
            inner.a_few_statements(2, 1);
            let result = if levels == 0 { inner.raise() } else { inner.pass_through(effects, levels - 1) };
            let live = inner.variable(WORD);
            let result = inner.mix(result, live);
            inner.line(&format!("ret {result}"));
        });
        let all = [how.to_string(), format!("ptr {trace}")].into_iter().chain(args.iter().map(Value::to_string));
        format!("{convention} i32 {callee}({})", list(&Vec::from_iter(all)))
    }

    fn raise(&mut self) -> Value {
        let payload = self.operand(WORD);
        self.line(&format!("call void @raise(i2 %how, {payload})"));
        payload
    }

    /// Calls on, often with a cleanup that leaves its mark in `%trace`.
    fn pass_through(&mut self, effects: Effects, levels: u32) -> Value {
        let call = self.unwinding_call(effects, &Value { ty: HOW, name: "%how".into() }, "%trace", levels);
        if self.chance(30) {
            return self.emit(WORD, &format!("call {call}"));
        }
        let (returns, cleans) = (self.fresh("returns"), self.fresh("cleans"));
        let name = self.invoke(&call, &returns, &cleans);
        self.start_block(&cleans);
        let (visible, pad) = (self.values.len(), self.named("landingpad { ptr, i32 } cleanup"));
        self.a_few_statements(1, 0);
        let (before, live) = (self.emit(WORD, "load i32, ptr %trace"), self.variable(WORD));
        let after = self.mix(before, live);
        self.line(&format!("store {after}, ptr %trace"));
        self.line(&format!("resume {{ ptr, i32 }} {pad}"));
        self.values.truncate(visible);
        self.start_block(&returns);
        Value { ty: WORD, name }
    }
}
