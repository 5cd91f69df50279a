; test: opt -passes=slp-vectorizer -mtriple=x86_64-linux-gnu -mcpu=x86-64-v2 -pass-remarks-missed=.*

; The start is left over, and nsw does not survive the new order.
define i32 @sum(ptr %p, i32 %start) {
  %a.at0 = getelementptr i32, ptr %p, i64 2
  %a0 = load i32, ptr %a.at0
  %m0 = shl i32 %a0, 2
  %a.at1 = getelementptr i32, ptr %p, i64 0
  %a1 = load i32, ptr %a.at1
  %m1 = shl i32 %a1, 2
  %a.at2 = getelementptr i32, ptr %p, i64 3
  %a2 = load i32, ptr %a.at2
  %m2 = shl i32 %a2, 2
  %a.at3 = getelementptr i32, ptr %p, i64 1
  %a3 = load i32, ptr %a.at3
  %m3 = shl i32 %a3, 2
  %s0 = add nsw i32 %start, %m0
  %s1 = add nsw i32 %s0, %m1
  %s2 = add nsw i32 %s1, %m2
  %s3 = add nsw i32 %s2, %m3
  ret i32 %s3
}

; Floats may change order with these flags.
define float @reassociated(ptr %p, float %start) {
  %a.at0 = getelementptr float, ptr %p, i64 0
  %a0 = load float, ptr %a.at0
  %m0 = fmul float %a0, %a0
  %a.at1 = getelementptr float, ptr %p, i64 1
  %a1 = load float, ptr %a.at1
  %m1 = fmul float %a1, %a1
  %a.at2 = getelementptr float, ptr %p, i64 2
  %a2 = load float, ptr %a.at2
  %m2 = fmul float %a2, %a2
  %a.at3 = getelementptr float, ptr %p, i64 3
  %a3 = load float, ptr %a.at3
  %m3 = fmul float %a3, %a3
  %s0 = fadd reassoc nsz float %start, %m0
  %s1 = fadd reassoc nsz float %s0, %m1
  %s2 = fadd reassoc nsz float %s1, %m2
  %s3 = fadd reassoc nsz float %s2, %m3
  ret float %s3
}

; Without them they may not.
define float @ordered(ptr %p, float %start) {
  %a.at0 = getelementptr float, ptr %p, i64 0
  %a0 = load float, ptr %a.at0
  %m0 = fmul float %a0, %a0
  %a.at1 = getelementptr float, ptr %p, i64 1
  %a1 = load float, ptr %a.at1
  %m1 = fmul float %a1, %a1
  %a.at2 = getelementptr float, ptr %p, i64 2
  %a2 = load float, ptr %a.at2
  %m2 = fmul float %a2, %a2
  %a.at3 = getelementptr float, ptr %p, i64 3
  %a3 = load float, ptr %a.at3
  %m3 = fmul float %a3, %a3
  %s0 = fadd float %start, %m0
  %s1 = fadd float %s0, %m1
  %s2 = fadd float %s1, %m2
  %s3 = fadd float %s2, %m3
  ret float %s3
}

; A select hides poison in later terms, so the vector is frozen.
define i1 @all(ptr %p, i1 %start) {
  %a.at0 = getelementptr i32, ptr %p, i64 0
  %a0 = load i32, ptr %a.at0
  %c0 = icmp sgt i32 %a0, 0
  %a.at1 = getelementptr i32, ptr %p, i64 1
  %a1 = load i32, ptr %a.at1
  %c1 = icmp sgt i32 %a1, 0
  %a.at2 = getelementptr i32, ptr %p, i64 2
  %a2 = load i32, ptr %a.at2
  %c2 = icmp sgt i32 %a2, 0
  %a.at3 = getelementptr i32, ptr %p, i64 3
  %a3 = load i32, ptr %a.at3
  %c3 = icmp sgt i32 %a3, 0
  %s0 = select i1 %start, i1 %c0, i1 false
  %s1 = select i1 %s0, i1 %c1, i1 false
  %s2 = select i1 %s1, i1 %c2, i1 false
  %s3 = select i1 %s2, i1 %c3, i1 false
  ret i1 %s3
}
