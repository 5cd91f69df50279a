; test: opt -O2
; The rounding mode changes between calls that look alike, and a call whose result is unused can still raise a flag.
declare i32 @fesetround(i32)
declare double @rint(double) nounwind willreturn memory(none)
declare double @llvm.experimental.constrained.fdiv.f64(double, double, metadata, metadata) speculatable memory(none)

define void @twice(ptr %p, double %x) strictfp {
  %a = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %b = call double @rint(double 0.5) strictfp
  call i32 @fesetround(i32 2048) strictfp
  %c = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store double %c, ptr %p
  ret void
}

define void @in_a_loop(ptr %p, double %x) strictfp {
entry:
  br label %loop
loop:
  %failed = call i32 @fesetround(i32 2048) strictfp
  %r = call double @rint(double %x) strictfp
  store volatile double %r, ptr %p
  %again = icmp ne i32 %failed, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}
