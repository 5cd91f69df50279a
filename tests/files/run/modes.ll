; test: run --call=ieee(-1e-40) --call=operands(-1e-40) --call=positive(-1e-40) --call=results(-1e-40) --call=bits(-1e-40)
; test: run --call=dynamic(1.0) --call=dynamic(1e-40)
; test: run --call=constrained(1.0)
; test: run --call=widen(-16) --call=fails()
target triple = "x86_64-unknown-linux-gnu"

define float @ieee(float %x) {
  %r = fmul float %x, 1024.0
  ret float %r
}

define float @operands(float %x) "denormal-fp-math"="ieee,preserve-sign" {
  %r = fmul float %x, 1024.0
  ret float %r
}

define float @positive(float %x) "denormal-fp-math"="ieee" "denormal-fp-math-f32"="positive-zero" {
  %r = call float @llvm.canonicalize.f32(float %x)
  ret float %r
}

define { float, i1 } @results(float %x) "denormal-fp-math"="preserve-sign,ieee" {
  %product = fmul float %x, 2.0
  %is_negative = fcmp olt float %x, 0.0
  %first = insertvalue { float, i1 } poison, float %product, 0
  %r = insertvalue { float, i1 } %first, i1 %is_negative, 1
  ret { float, i1 } %r
}

define float @bits(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fneg float %x
  ret float %r
}

define float @dynamic(float %x) "denormal-fp-math"="dynamic" {
  %r = fadd float %x, %x
  ret float %r
}

define float @constrained(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float %x, float 3.0, metadata !"round.downward", metadata !"fpexcept.strict") strictfp
  ret float %r
}

define <2 x i64> @widen(i32 %x) {
  %signed = inttoptr i32 %x to ptr addrspace(270)
  %unsigned = inttoptr i32 %x to ptr addrspace(271)
  %p = addrspacecast ptr addrspace(270) %signed to ptr
  %q = addrspacecast ptr addrspace(271) %unsigned to ptr
  %first = insertelement <2 x ptr> poison, ptr %p, i32 0
  %both = insertelement <2 x ptr> %first, ptr %q, i32 1
  %r = ptrtoint <2 x ptr> %both to <2 x i64>
  ret <2 x i64> %r
}

define swiftcc void @fail(ptr swifterror %error) {
  store ptr inttoptr (i64 7 to ptr), ptr %error
  ret void
}

define i64 @fails() {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  call swiftcc void @fail(ptr swifterror %error)
  %p = load ptr, ptr %error
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}
