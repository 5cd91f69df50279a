; test: llc -mtriple=aarch64-linux-gnu
define i32 @round_down(float %a) nounwind {
  %whole = call float @llvm.floor.f32(float %a)
  %r = fptosi float %whole to i32
  ret i32 %r
}

define i64 @nearest(double %a) nounwind {
  %r = call i64 @llvm.lround.i64.f64(double %a)
  ret i64 %r
}

define i8 @saturated_byte(double %a) nounwind {
  %r = call i8 @llvm.fptoui.sat.i8.f64(double %a)
  ret i8 %r
}

define i32 @to_fixed_point(float %a) nounwind {
  %scaled = fmul float %a, 65536.0
  %r = fptosi float %scaled to i32
  ret i32 %r
}

define i32 @too_many_places(float %a) nounwind {
  %scaled = fmul float %a, 8589934592.0
  %r = fptosi float %scaled to i32
  ret i32 %r
}

define double @from_fixed_point(i64 %a) nounwind {
  %whole = uitofp i64 %a to double
  %r = fmul double %whole, 0.125
  ret double %r
}

define double @negative_scale(i64 %a) nounwind {
  %whole = uitofp i64 %a to double
  %r = fmul double %whole, -0.125
  ret double %r
}

define bfloat @to_bfloat(double %a) nounwind "target-features"="+bf16" {
  %r = fptrunc double %a to bfloat
  ret bfloat %r
}

define i32 @byte(float %a) nounwind {
  %byte = fptoui float %a to i8
  %r = zext i8 %byte to i32
  ret i32 %r
}

define i32 @frozen_byte(float %a) nounwind {
  %byte = fptoui float %a to i8
  %frozen = freeze i8 %byte
  %r = zext i8 %frozen to i32
  ret i32 %r
}
