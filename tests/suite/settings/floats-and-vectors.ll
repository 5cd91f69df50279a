; Float and vector operations for which some CPUs have an instruction and others do not.

define float @arithmetic_f32(float %a, float %b, i32 %n) {
  %c = sitofp i32 %n to float
  %f = call float @llvm.fma.f32(float %a, float %b, float %c)
  %d = call float @llvm.floor.f32(float %f)
  %m = call float @llvm.maxnum.f32(float %d, float 2.0)
  %h = fptrunc float %m to half
  %w = fpext half %h to float
  %less = fcmp olt float %w, %a
  %r = select i1 %less, float %w, float %b
  ret float %r
}

define double @arithmetic_f64(double %a, double %b, i32 %n) {
  %c = sitofp i32 %n to double
  %f = call double @llvm.fma.f64(double %a, double %b, double %c)
  %d = call double @llvm.floor.f64(double %f)
  %m = call double @llvm.maxnum.f64(double %d, double 2.0)
  %h = fptrunc double %m to half
  %w = fpext half %h to double
  %less = fcmp olt double %w, %a
  %r = select i1 %less, double %w, double %b
  ret double %r
}

define i32 @signed_division(i32 %a, i32 %b) {
  %q = sdiv i32 %a, %b
  %r = srem i32 %q, %a
  ret i32 %r
}

define void @lanes_4i32(ptr %p, ptr %q) {
  %a = load <4 x i32>, ptr %p
  %b = load <4 x i32>, ptr %q
  %m = mul <4 x i32> %a, %b
  %u = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %m, <4 x i32> %a)
  %s = lshr <4 x i32> %u, %b
  %less = icmp slt <4 x i32> %s, %a
  %c = select <4 x i1> %less, <4 x i32> %m, <4 x i32> %b
  %r = shufflevector <4 x i32> %c, <4 x i32> %a, <4 x i32> <i32 3, i32 0, i32 5, i32 2>
  store <4 x i32> %r, ptr %p
  ret void
}

define void @lanes_8i32(ptr %p, ptr %q) {
  %a = load <8 x i32>, ptr %p
  %b = load <8 x i32>, ptr %q
  %m = mul <8 x i32> %a, %b
  %u = call <8 x i32> @llvm.umin.v8i32(<8 x i32> %m, <8 x i32> %a)
  %s = lshr <8 x i32> %u, %b
  %less = icmp slt <8 x i32> %s, %a
  %c = select <8 x i1> %less, <8 x i32> %m, <8 x i32> %b
  %r = shufflevector <8 x i32> %c, <8 x i32> %a, <8 x i32> <i32 3, i32 8, i32 13, i32 2, i32 7, i32 12, i32 1, i32 6>
  store <8 x i32> %r, ptr %p
  ret void
}

define void @lanes_32i8(ptr %p, ptr %q) {
  %a = load <32 x i8>, ptr %p
  %b = load <32 x i8>, ptr %q
  %m = mul <32 x i8> %a, %b
  %u = call <32 x i8> @llvm.umin.v32i8(<32 x i8> %m, <32 x i8> %a)
  %s = lshr <32 x i8> %u, %b
  %less = icmp slt <32 x i8> %s, %a
  %c = select <32 x i1> %less, <32 x i8> %m, <32 x i8> %b
  %r = call <32 x i8> @llvm.vector.reverse.v32i8(<32 x i8> %c)
  store <32 x i8> %r, ptr %p
  ret void
}

define void @lanes_4i64(ptr %p, ptr %q) {
  %a = load <4 x i64>, ptr %p
  %b = load <4 x i64>, ptr %q
  %m = mul <4 x i64> %a, %b
  %u = call <4 x i64> @llvm.umin.v4i64(<4 x i64> %m, <4 x i64> %a)
  %s = lshr <4 x i64> %u, %b
  %less = icmp slt <4 x i64> %s, %a
  %c = select <4 x i1> %less, <4 x i64> %m, <4 x i64> %b
  %r = shufflevector <4 x i64> %c, <4 x i64> %a, <4 x i32> <i32 3, i32 0, i32 5, i32 2>
  store <4 x i64> %r, ptr %p
  ret void
}

define void @lanes_8f32(ptr %p, ptr %q) {
  %n = load <8 x i16>, ptr %q
  %a = sitofp <8 x i16> %n to <8 x float>
  %b = load <8 x float>, ptr %p
  %f = call <8 x float> @llvm.fmuladd.v8f32(<8 x float> %a, <8 x float> %b, <8 x float> %a)
  %r = call <8 x float> @llvm.fabs.v8f32(<8 x float> %f)
  store <8 x float> %r, ptr %p
  ret void
}
