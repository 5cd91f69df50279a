; test: opt -passes=slp-vectorizer -mtriple=x86_64-linux-gnu -mcpu=x86-64-v2

; Only the flags that both lanes have remain, and the exchanged operands are put back.
define void @commuted(ptr noalias %out, ptr %p, double %k) {
  %a.at0 = getelementptr double, ptr %p, i64 0
  %a0 = load double, ptr %a.at0
  %r0 = fmul nnan nsz double %a0, %k
  %out.to0 = getelementptr double, ptr %out, i64 0
  store double %r0, ptr %out.to0
  %a.at1 = getelementptr double, ptr %p, i64 1
  %a1 = load double, ptr %a.at1
  %r1 = fmul nnan double %k, %a1
  %out.to1 = getelementptr double, ptr %out, i64 1
  store double %r1, ptr %out.to1
  ret void
}

; One shuffle at the end serves both loads.
define void @reversed(ptr noalias %out, ptr %p, ptr %q) {
  %a.at0 = getelementptr i64, ptr %p, i64 1
  %a0 = load i64, ptr %a.at0
  %b.at0 = getelementptr i64, ptr %q, i64 1
  %b0 = load i64, ptr %b.at0
  %r0 = xor i64 %a0, %b0
  %out.to0 = getelementptr i64, ptr %out, i64 0
  store i64 %r0, ptr %out.to0
  %a.at1 = getelementptr i64, ptr %p, i64 0
  %a1 = load i64, ptr %a.at1
  %b.at1 = getelementptr i64, ptr %q, i64 0
  %b1 = load i64, ptr %b.at1
  %r1 = xor i64 %a1, %b1
  %out.to1 = getelementptr i64, ptr %out, i64 1
  store i64 %r1, ptr %out.to1
  ret void
}

; Both operations run in all lanes.
define void @alternating(ptr noalias %out, ptr %p, ptr %q) {
  %a.at0 = getelementptr double, ptr %p, i64 0
  %a0 = load double, ptr %a.at0
  %b.at0 = getelementptr double, ptr %q, i64 0
  %b0 = load double, ptr %b.at0
  %r0 = fsub double %a0, %b0
  %out.to0 = getelementptr double, ptr %out, i64 0
  store double %r0, ptr %out.to0
  %a.at1 = getelementptr double, ptr %p, i64 1
  %a1 = load double, ptr %a.at1
  %b.at1 = getelementptr double, ptr %q, i64 1
  %b1 = load double, ptr %b.at1
  %r1 = fadd double %a1, %b1
  %out.to1 = getelementptr double, ptr %out, i64 1
  store double %r1, ptr %out.to1
  ret void
}

; The second lane adds zero.
define void @passed_through(ptr noalias %out, ptr %p) {
  %a.at0 = getelementptr i64, ptr %p, i64 0
  %a0 = load i64, ptr %a.at0
  %a.at1 = getelementptr i64, ptr %p, i64 1
  %a1 = load i64, ptr %a.at1
  %r0 = add nsw i64 %a0, 7
  store i64 %r0, ptr %out
  %next = getelementptr i64, ptr %out, i64 1
  store i64 %a1, ptr %next
  ret void
}

; Nine bits are needed, so the lanes have sixteen.
define void @narrowed(ptr noalias %out, ptr %p) {
  %a.at0 = getelementptr i8, ptr %p, i64 0
  %a0 = load i8, ptr %a.at0
  %w0 = zext i8 %a0 to i32
  %s0 = add nuw nsw i32 %w0, 77
  %h0 = lshr i32 %s0, 1
  %r0 = trunc i32 %h0 to i8
  %out.to0 = getelementptr i8, ptr %out, i64 0
  store i8 %r0, ptr %out.to0
  %a.at1 = getelementptr i8, ptr %p, i64 1
  %a1 = load i8, ptr %a.at1
  %w1 = zext i8 %a1 to i32
  %s1 = add nuw nsw i32 %w1, 77
  %h1 = lshr i32 %s1, 1
  %r1 = trunc i32 %h1 to i8
  %out.to1 = getelementptr i8, ptr %out, i64 1
  store i8 %r1, ptr %out.to1
  %a.at2 = getelementptr i8, ptr %p, i64 2
  %a2 = load i8, ptr %a.at2
  %w2 = zext i8 %a2 to i32
  %s2 = add nuw nsw i32 %w2, 77
  %h2 = lshr i32 %s2, 1
  %r2 = trunc i32 %h2 to i8
  %out.to2 = getelementptr i8, ptr %out, i64 2
  store i8 %r2, ptr %out.to2
  %a.at3 = getelementptr i8, ptr %p, i64 3
  %a3 = load i8, ptr %a.at3
  %w3 = zext i8 %a3 to i32
  %s3 = add nuw nsw i32 %w3, 77
  %h3 = lshr i32 %s3, 1
  %r3 = trunc i32 %h3 to i8
  %out.to3 = getelementptr i8, ptr %out, i64 3
  store i8 %r3, ptr %out.to3
  ret void
}

; The result takes its lane.
define i64 @outside_user(ptr noalias %out, ptr %p) {
  %a.at0 = getelementptr i64, ptr %p, i64 0
  %a0 = load i64, ptr %a.at0
  %r0 = add i64 %a0, 1
  %out.to0 = getelementptr i64, ptr %out, i64 0
  store i64 %r0, ptr %out.to0
  %a.at1 = getelementptr i64, ptr %p, i64 1
  %a1 = load i64, ptr %a.at1
  %r1 = add i64 %a1, 1
  %out.to1 = getelementptr i64, ptr %out, i64 1
  store i64 %r1, ptr %out.to1
  ret i64 %r1
}

; Inserting costs more than it saves.
define void @too_costly(ptr %out, i64 %a0, i64 %a1) {
  %r0 = add i64 %a0, 1
  %out.to0 = getelementptr i64, ptr %out, i64 0
  store i64 %r0, ptr %out.to0
  %r1 = add i64 %a1, 1
  %out.to1 = getelementptr i64, ptr %out, i64 1
  store i64 %r1, ptr %out.to1
  ret void
}

; The first lane takes its value from before the negation.
define void @conjugate(ptr noalias %out, ptr %p) {
  %a.at1 = getelementptr double, ptr %p, i64 1
  %a0 = load double, ptr %p
  %a1 = load double, ptr %a.at1
  %m0 = fmul double %a0, 3.0
  %m1 = fmul double %a1, 3.0
  %r1 = fneg double %m1
  store double %m0, ptr %out
  %next = getelementptr double, ptr %out, i64 1
  store double %r1, ptr %next
  ret void
}
