; test: opt -passes=slp-vectorizer -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 -pass-remarks-missed=.*

define void @exact(ptr %p) {
  %at0 = getelementptr float, ptr %p, i32 0
  %a0 = load float, ptr %at0
  %r0 = fmul float %a0, %a0
  store float %r0, ptr %at0
  %at1 = getelementptr float, ptr %p, i32 1
  %a1 = load float, ptr %at1
  %r1 = fmul float %a1, %a1
  store float %r1, ptr %at1
  %at2 = getelementptr float, ptr %p, i32 2
  %a2 = load float, ptr %at2
  %r2 = fmul float %a2, %a2
  store float %r2, ptr %at2
  %at3 = getelementptr float, ptr %p, i32 3
  %a3 = load float, ptr %at3
  %r3 = fmul float %a3, %a3
  store float %r3, ptr %at3
  ret void
}

define void @fast(ptr %p) {
  %at0 = getelementptr float, ptr %p, i32 0
  %a0 = load float, ptr %at0
  %r0 = fmul fast float %a0, %a0
  store float %r0, ptr %at0
  %at1 = getelementptr float, ptr %p, i32 1
  %a1 = load float, ptr %at1
  %r1 = fmul fast float %a1, %a1
  store float %r1, ptr %at1
  %at2 = getelementptr float, ptr %p, i32 2
  %a2 = load float, ptr %at2
  %r2 = fmul fast float %a2, %a2
  store float %r2, ptr %at2
  %at3 = getelementptr float, ptr %p, i32 3
  %a3 = load float, ptr %at3
  %r3 = fmul fast float %a3, %a3
  store float %r3, ptr %at3
  ret void
}
