source_filename = "syntax.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, %"inner type" }
%"inner type" = type <{ i8, [2 x half] }>

$shared = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\22\\\00", align 1
@pair = dso_local global %pair { i32 -1, %"inner type" <{ i8 1, [2 x half] [half 0xH3C00, half 0xH7E00] }> }, section "data", comdat($shared), align 8
@floats = internal global { float, float, double, double, x86_fp80, fp128, bfloat } { float 1.500000e+00, float 0x7FF4000000000000, double 1.000000e-01, double 0x3FD5555555555555, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000, bfloat 0xR3F80 }
@wide = weak_odr hidden thread_local(initialexec) addrspace(1) global i128 -170141183460469231731687303715884105728
@outside = external global i32
@distance = constant i64 sub (i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @pair, i64 4) to i64), i64 ptrtoint (ptr @0 to i64))
@targets = constant [1 x ptr] [ptr blockaddress(@control, %far)]

@other = alias i32, ptr @pair

@chosen = ifunc void (), ptr @resolve

; Function Attrs: cold nounwind
define internal ptr @resolve() #0 {
  ret ptr null
}

; Function Attrs: memory(read, argmem: readwrite)
declare noundef range(i32 0, 10) i32 @take(ptr byval(%pair) align 8, ptr captures(address, ret: address, provenance), float nofpclass(nan pinf), ...) #1

declare i32 @personality(...)

define <4 x i32> @compute(i32 %a, float %f, <4 x i32> %v, { i32, [2 x i8] } %0) {
  %2 = add nuw nsw i32 %a, 1
  %3 = lshr exact i32 %2, 2
  %4 = or disjoint i32 %3, 8
  %5 = icmp samesign ult i32 %4, %a
  %6 = fmul fast float %f, 2.000000e+00
  %7 = fneg nnan nsz float %6
  %8 = fcmp uno float %7, 0.000000e+00
  %9 = select i1 %5, i1 %8, i1 false
  %10 = zext nneg i1 %9 to i32
  %11 = freeze i32 %10
  %12 = insertvalue { i32, [2 x i8] } %0, i8 poison, 1, 0
  %13 = extractvalue { i32, [2 x i8] } %12, 0
  %"with space" = insertelement <4 x i32> splat (i32 7), i32 %13, i32 %11
  %lane = extractelement <4 x i32> %v, i64 3
  %mixed = shufflevector <4 x i32> %v, <4 x i32> %"with space", <4 x i32> <i32 0, i32 poison, i32 7, i32 2>
  ret <4 x i32> %mixed
}

define fastcc void @memory(ptr noalias %p, i64 %n) {
entry:
  %slots = alloca %pair, i64 %n, align 16
  %field = getelementptr inbounds nuw %pair, ptr %slots, i64 1, i32 1, i32 0
  %byte = load volatile i8, ptr %field, align 1, !range !2, !custom !0
  store atomic i8 %byte, ptr %p syncscope("singlethread") release, align 1
  %swapped = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic, align 4
  %old = atomicrmw volatile umax ptr %p, i64 %n seq_cst, align 8
  %next = va_arg ptr %p, i32
  fence acquire
  %read = tail call i32 asm sideeffect "mov $1, $0", "=r,*m,~{memory}"(ptr elementtype(i32) %p) #2
  ret void
}

define i32 @control(i32 %x, ptr %p) personality ptr @personality {
entry:
  switch i32 %x, label %far [
    i32 1, label %try
  ]

try:                                              ; preds = %entry
  %r = invoke i32 (ptr, ptr, float, ...) @take(ptr byval(%pair) align 8 %p, ptr null, float undef, i8 signext 1) [ "deopt"(i32 1) ]
          to label %jump unwind label %pad

jump:                                             ; preds = %try
  indirectbr ptr %p, [label %far]

pad:                                              ; preds = %try
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr @outside
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught

far:                                              ; preds = %jump, %entry
  %y = phi i32 [ 0, %entry ], [ %r, %jump ]
  callbr void asm "", "!i"()
          to label %done [label %never]

done:                                             ; preds = %far
  ret i32 %y

never:                                            ; preds = %far
  unreachable
}

define void @funclets() personality ptr @personality {
entry:
  invoke void @chosen()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %entry
  %switch = catchswitch within none [label %handler] unwind label %clean

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done

clean:                                            ; preds = %dispatch
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller

done:                                             ; preds = %handler, %entry
  ret void
}

attributes #0 = { cold nounwind "key"="value" }
attributes #1 = { memory(read, argmem: readwrite) }
attributes #2 = { nounwind }

!named = !{!0}

!0 = distinct !{!0, !"text", null, ptr @outside, !DIExpression(DW_OP_plus_uconst, 8), !1}
!1 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!2 = !{i8 0, i8 2}
