; With +strict-align no access may be misaligned. The program has the processor trap on one.
; test: llc -mtriple=thumbv7m-none-eabi -mcpu=cortex-m3 -mattr=+strict-align
; exits: 42

@bytes = global [16 x i8] c"\00\14\00\00\00\00\00\00\00\00\00\00\00\00\00\00", align 4

define i32 @shuffle(ptr %p) noinline {
  %word = load i32, ptr %p, align 1
  %half = getelementptr i8, ptr %p, i32 5
  %more = add i32 %word, 2
  store i32 %more, ptr %half, align 2
  %copy = getelementptr i8, ptr %p, i32 10
  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr %half, i32 2, i1 false)
  %copied = load volatile i16, ptr %copy, align 1
  %wide = zext i16 %copied to i32
  %r = add i32 %word, %wide
  ret i32 %r
}

define i32 @main() {
  %control = load volatile i32, ptr inttoptr (i32 u0xE000ED14 to ptr)
  %trapping = or i32 %control, 8
  store volatile i32 %trapping, ptr inttoptr (i32 u0xE000ED14 to ptr)
  fence seq_cst
  %r = call i32 @shuffle(ptr getelementptr (i8, ptr @bytes, i32 1))
  store volatile i32 %control, ptr inttoptr (i32 u0xE000ED14 to ptr)
  ret i32 %r
}
