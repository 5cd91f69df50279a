; test: llc
; exits: 12
; The frame is realigned and has a dynamic part, so slots are found from rbx, which `preserve_nonecc` does not keep.
target triple = "x86_64-unknown-linux-gnu"

@_ZTIi = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)

define preserve_nonecc void @clobber(i1 %throws) {
  call void asm sideeffect "xorl %ebx, %ebx", "~{rbx},~{flags}"()
  br i1 %throws, label %throw, label %return
throw:
  %object = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
  unreachable
return:
  ret void
}

define i32 @main(i32 %count) personality ptr @__gxx_personality_v0 {
  %aligned = alloca i32, align 64
  %dynamic = alloca i32, i32 %count
  store volatile i32 0, ptr %dynamic
  store volatile i32 6, ptr %aligned
  call preserve_nonecc void @clobber(i1 false)
  %first = load volatile i32, ptr %aligned
  invoke preserve_nonecc void @clobber(i1 true) to label %wrong unwind label %caught
wrong:
  ret i32 0
caught:
  landingpad { ptr, i32 } catch ptr null
  %second = load volatile i32, ptr %aligned
  %sum = add i32 %first, %second
  ret i32 %sum
}
