; test: opt -passes=slp-vectorizer -mtriple=x86_64-linux-gnu -mcpu=x86-64-v2

; The lanes of two vectors, added one by one.
define <2 x float> @built(<2 x float> %v, <2 x float> %w) {
  %a0 = extractelement <2 x float> %v, i64 0
  %b0 = extractelement <2 x float> %w, i64 0
  %r0 = fadd float %a0, %b0
  %a1 = extractelement <2 x float> %v, i64 1
  %b1 = extractelement <2 x float> %w, i64 1
  %r1 = fadd float %a1, %b1
  %s0 = insertelement <2 x float> poison, float %r0, i64 0
  %s1 = insertelement <2 x float> %s0, float %r1, i64 1
  ret <2 x float> %s1
}

; The members are extracted again.
define [2 x double] @aggregate(ptr %p, ptr %q) {
  %a.at0 = getelementptr double, ptr %p, i64 0
  %a0 = load double, ptr %a.at0
  %b.at0 = getelementptr double, ptr %q, i64 0
  %b0 = load double, ptr %b.at0
  %r0 = fdiv double %a0, %b0
  %a.at1 = getelementptr double, ptr %p, i64 1
  %a1 = load double, ptr %a.at1
  %b.at1 = getelementptr double, ptr %q, i64 1
  %b1 = load double, ptr %b.at1
  %r1 = fdiv double %a1, %b1
  %s0 = insertvalue [2 x double] poison, double %r0, 0
  %s1 = insertvalue [2 x double] %s0, double %r1, 1
  ret [2 x double] %s1
}

; Two sums go round the loop in one vector.
define double @carried(ptr %start, ptr %end) {
  br label %loop

loop:
  %p = phi ptr [ %start, %0 ], [ %next, %loop ]
  %s0 = phi double [ 0.0, %0 ], [ %r0, %loop ]
  %s1 = phi double [ 0.0, %0 ], [ %r1, %loop ]
  %a.at0 = getelementptr double, ptr %p, i64 0
  %a0 = load double, ptr %a.at0
  %m0 = fmul double %a0, %a0
  %r0 = fadd double %s0, %m0
  %a.at1 = getelementptr double, ptr %p, i64 1
  %a1 = load double, ptr %a.at1
  %m1 = fmul double %a1, %a1
  %r1 = fadd double %s1, %m1
  %next = getelementptr double, ptr %p, i64 2
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %exit

exit:
  %ratio = fdiv double %r0, %r1
  ret double %ratio
}
