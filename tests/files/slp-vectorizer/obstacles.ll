; test: opt -passes=slp-vectorizer -mtriple=x86_64-linux-gnu -mcpu=x86-64-v2 -pass-remarks-missed=.*

declare void @may_exit() memory(inaccessiblemem: readwrite)

; The first store may change what the second lane loads.
define void @may_overlap(ptr %out, ptr %p) {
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
  ret void
}

; Each lane stores where it loaded.
define void @in_place(ptr %p) {
  %a.at0 = getelementptr i64, ptr %p, i64 0
  %a0 = load i64, ptr %a.at0
  %r0 = add i64 %a0, 1
  %p.to0 = getelementptr i64, ptr %p, i64 0
  store i64 %r0, ptr %p.to0
  %a.at1 = getelementptr i64, ptr %p, i64 1
  %a1 = load i64, ptr %a.at1
  %r1 = add i64 %a1, 1
  %p.to1 = getelementptr i64, ptr %p, i64 1
  store i64 %r1, ptr %p.to1
  ret void
}

; It does overlap, so noalias is no remedy.
define void @overlaps(ptr %p) {
  %out = getelementptr i64, ptr %p, i64 1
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
  ret void
}

; The first store must be seen if the program ends.
define void @exits(ptr noalias %out, ptr %p) {
  %a.at0 = getelementptr i64, ptr %p, i64 0
  %a0 = load i64, ptr %a.at0
  %r0 = add i64 %a0, 1
  %out.to0 = getelementptr i64, ptr %out, i64 0
  store i64 %r0, ptr %out.to0
  call void @may_exit()
  %a.at1 = getelementptr i64, ptr %p, i64 1
  %a1 = load i64, ptr %a.at1
  %r1 = add i64 %a1, 1
  %out.to1 = getelementptr i64, ptr %out, i64 1
  store i64 %r1, ptr %out.to1
  ret void
}

; Neither load can pass the store.
define void @load_blocked(ptr noalias %out, ptr %p, ptr %q) {
  %a.at0 = getelementptr i64, ptr %p, i64 0
  %a0 = load i64, ptr %a.at0
  %r0 = add i64 %a0, 1
  %out.to0 = getelementptr i64, ptr %out, i64 0
  store i64 %r0, ptr %out.to0
  store i128 0, ptr %q
  %a.at1 = getelementptr i64, ptr %p, i64 1
  %a1 = load i64, ptr %a.at1
  %r1 = add i64 %a1, 1
  %out.to1 = getelementptr i64, ptr %out, i64 1
  store i64 %r1, ptr %out.to1
  ret void
}

; Volatile accesses stay as they are.
define void @volatile(ptr noalias %out, ptr %p) {
  %a.at0 = getelementptr i64, ptr %p, i64 0
  %a0 = load i64, ptr %a.at0
  %r0 = add i64 %a0, 1
  %out.to0 = getelementptr i64, ptr %out, i64 0
  store volatile i64 %r0, ptr %out.to0
  %a.at1 = getelementptr i64, ptr %p, i64 1
  %a1 = load i64, ptr %a.at1
  %r1 = add i64 %a1, 1
  %out.to1 = getelementptr i64, ptr %out, i64 1
  store volatile i64 %r1, ptr %out.to1
  ret void
}

; The function wants no vectors.
define void @no_implicit_float(ptr noalias %out, ptr %p) noimplicitfloat {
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
  ret void
}

; The lanes would raise their exceptions together.
define void @strict(ptr noalias %out, ptr %p) strictfp {
  %a.at0 = getelementptr double, ptr %p, i64 0
  %a0 = load double, ptr %a.at0
  %r0 = fadd double %a0, 1.0
  %out.to0 = getelementptr double, ptr %out, i64 0
  store double %r0, ptr %out.to0
  %a.at1 = getelementptr double, ptr %p, i64 1
  %a1 = load double, ptr %a.at1
  %r1 = fadd double %a1, 1.0
  %out.to1 = getelementptr double, ptr %out, i64 1
  store double %r1, ptr %out.to1
  ret void
}
