; Each function takes and gives the bits of its values, so that one driver runs them all.

define i64 @ours_fadd(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %r = call double @llvm.experimental.constrained.fadd.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_fdiv(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %r = call double @llvm.experimental.constrained.fdiv.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_constant(i64 %m, i64 %n) strictfp {
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_unused(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %r = call double @llvm.experimental.constrained.fmul.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret i64 0
}

define i64 @ours_sqrt(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %r = call double @llvm.experimental.constrained.sqrt.f64(double %a, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_rint(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %r = call double @llvm.experimental.constrained.rint.f64(double %a, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_round(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %r = call double @llvm.experimental.constrained.round.f64(double %a, metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_narrow(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %f = call float @llvm.experimental.constrained.fptrunc.f32.f64(double %a, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %r = call double @llvm.experimental.constrained.fpext.f64.f32(float %f, metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_from_unsigned(i64 %m, i64 %n) strictfp {
  %r = call double @llvm.experimental.constrained.uitofp.f64.i64(i64 %m, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

define i64 @ours_to_unsigned(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %r = call i64 @llvm.experimental.constrained.fptoui.i64.f64(double %a, metadata !"fpexcept.strict")
  ret i64 %r
}

define i64 @ours_equal(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %r = call i1 @llvm.experimental.constrained.fcmp.f64(double %a, double %b, metadata !"oeq", metadata !"fpexcept.strict")
  %bits = zext i1 %r to i64
  ret i64 %bits
}

define i64 @ours_less(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %r = call i1 @llvm.experimental.constrained.fcmps.f64(double %a, double %b, metadata !"olt", metadata !"fpexcept.strict")
  %bits = zext i1 %r to i64
  ret i64 %bits
}

define i64 @ours_less_long(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %x = call x86_fp80 @llvm.experimental.constrained.fpext.f80.f64(double %a, metadata !"fpexcept.strict")
  %y = call x86_fp80 @llvm.experimental.constrained.fpext.f80.f64(double %b, metadata !"fpexcept.strict")
  %r = call i1 @llvm.experimental.constrained.fcmps.f80(x86_fp80 %x, x86_fp80 %y, metadata !"olt", metadata !"fpexcept.strict")
  %bits = zext i1 %r to i64
  ret i64 %bits
}

define i64 @ours_twice(i64 %m, i64 %n) strictfp {
  %a = bitcast i64 %m to double
  %b = bitcast i64 %n to double
  %x = call double @llvm.experimental.constrained.fdiv.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call i32 @fesetround(i32 2048) strictfp
  %y = call double @llvm.experimental.constrained.fdiv.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %r = call double @llvm.experimental.constrained.fsub.f64(double %y, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %bits = bitcast double %r to i64
  ret i64 %bits
}

declare i32 @fesetround(i32)
