; Whatever is on no list is named once, as it was written. Promises and hints are not.
; test: llc --disable-output
; test: llc --disable-output -mcpu=x86-64-v2 -mattr=+see2 -relocation-model=static
; test: llc --disable-output -mtriple=x86_64-unknown-haiku

target triple = "x86_64-pc-linux-gnu"

@far = global i32 0, code_model "large"

define void @quiet(ptr noundef nonnull %p) nounwind willreturn "no-trapping-math"="true" "tune-cpu"="generic" {
  ret void
}

define void @attributes(ptr "made-up" %p) safestack "split-stack" "zero-call-used-regs"="skip" gc "erlang" {
  call void %p() "also-made-up"="1" [ "kcfi"(i32 1) ]
  ret void
}

define void @again() safestack "target-cpu"="x86-64" "target-features"="+avx512vl,+retpoline,+slow-lea,-mmx" {
  ret void
}

define i128 @wide(ptr %p) "target-cpu"="core2" {
  %v = load atomic i128, ptr %p seq_cst, align 16
  ret i128 %v
}

define void @from_the_future() "target-cpu"="znver99" {
  ret void
}

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"Code Model", i32 4}
!1 = !{i32 8, !"cf-protection-branch", i32 0}
!2 = !{i32 1, !"wchar_size", i32 4}
