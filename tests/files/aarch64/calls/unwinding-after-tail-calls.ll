; test: llc -mcpu=neoverse-n1
; exits: 9
target triple = "aarch64-unknown-linux-gnu"

@exception = internal global [16 x i64] zeroinitializer, align 16
declare i32 @_Unwind_ForcedUnwind(ptr, ptr, ptr)
declare i32 @__gcc_personality_v0(...)

define internal i32 @go_on() nounwind {
  ret i32 0
}

; It throws with the stack pointer lower than the one that `@grows` was called with.
define internal tailcc void @throws(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) {
  call i32 @_Unwind_ForcedUnwind(ptr @exception, ptr @go_on, ptr null)
  ret void
}

define internal tailcc void @grows(i64 %x) {
  musttail call tailcc void @throws(i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x)
  ret void
}

define internal void @passed_through() {
  call tailcc void @grows(i64 0)
  ret void
}

define internal void @cleans_up(ptr %total) personality ptr @__gcc_personality_v0 {
  %local = alloca i32
  store volatile i32 9, ptr %local
  invoke tailcc void @grows(i64 0) to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } cleanup
  %kept = load volatile i32, ptr %local
  store i32 %kept, ptr %total
  br label %done
done:
  ret void
}

define i32 @main() personality ptr @__gcc_personality_v0 {
  %total = alloca i32
  store i32 0, ptr %total
  call void @cleans_up(ptr %total)
  invoke void @passed_through() to label %missed unwind label %pad
pad:
  landingpad { ptr, i32 } cleanup
  %r = load i32, ptr %total
  ret i32 %r
missed:
  ret i32 1
}
