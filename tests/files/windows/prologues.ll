; test: llc -O2 -mtriple=x86_64-pc-windows-msvc -mcpu=x86-64-v3
declare void @use(ptr)
declare double @get()

; No frame, so nothing to describe, and no red zone in the next.
define i32 @leaf(i32 %a, i8 signext %b) {
  %wide = sext i8 %b to i32
  %sum = add i32 %a, %wide
  ret i32 %sum
}

define void @leaf_with_slot() {
  %slot = alloca i32
  store volatile i32 1, ptr %slot
  ret void
}

; The call keeps the low halves of xmm6 to xmm15, so only the one that is written is saved.
define void @saves_vector() {
  call void asm sideeffect "", "~{xmm6},~{rsi}"()
  call void @use(ptr null)
  ret void
}

define void @large() {
  %buffer = alloca [5000 x i8]
  call void @use(ptr %buffer)
  ret void
}

define void @large_unprobed() nounwind "no-stack-arg-probe" {
  %buffer = alloca [5000 x i8]
  call void @use(ptr %buffer)
  ret void
}

define void @dynamic_and_realigned(i64 %size) {
  %aligned = alloca i8, align 64
  %buffer = alloca i8, i64 %size
  call void @use(ptr %aligned)
  call void @use(ptr %buffer)
  ret void
}

; The epilogue stays in one piece, and its jump is marked.
define void @leaves_by_jump(ptr %to, ptr %lanes) {
  call void @use(ptr null)
  store <8 x float> splat (float 1.0), ptr %lanes
  tail call void %to()
  ret void
}

define void @ends_in_call() {
  call void @use(ptr null)
  unreachable
}

define void @guarded() sspreq {
  ret void
}

; A `long` has 32 bits.
define i64 @rounded(double %x) {
  %r = call i64 @llvm.lround(double %x)
  ret i64 %r
}

; Its own caller left no stack for a callee's arguments, so it cannot jump.
define x86_64_sysvcc double @from_system_v(double %x) nounwind {
  %r = call double @llvm.sin(double %x)
  ret double %r
}

define x86_vectorcallcc <4 x float> @vectorcall(i32 %first, <4 x float> %second) {
  ret <4 x float> %second
}
