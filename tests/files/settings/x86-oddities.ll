; 32-bit pointers, an immediate in Intel's dialect, a locked update that gives a condition, lanes of 128 bits, and a
; call with no stub.
; test: llc
; test: llc -x86-asm-syntax=intel
; exits: 42

@small = dso_local global i32 -16
@references = dso_local global i32 1
@mask = dso_local global <2 x i64> <i64 -1, i64 3>

define i32 @top_bytes() {
  %signed = load volatile ptr addrspace(270), ptr @small, align 4
  %unsigned = load volatile ptr addrspace(271), ptr @small, align 4
  %p = addrspacecast ptr addrspace(270) %signed to ptr
  %q = addrspacecast ptr addrspace(271) %unsigned to ptr
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %differing = xor i64 %a, %b
  %top = lshr i64 %differing, 59
  %r = trunc i64 %top to i32
  ret i32 %r
}

define i32 @main() {
  %thirty_one = call i32 @top_bytes()
  %nine = call i32 asm inteldialect "mov $0, $$9", "=r"()
  %is_last = call i8 @llvm.x86.atomic.sub.cc.i32(ptr @references, i32 1, i32 4)
  %one = zext i8 %is_last to i32
  %lanes = load volatile <2 x i64>, ptr @mask
  %wide = sext <2 x i64> %lanes to <2 x i128>
  %first = extractelement <2 x i128> %wide, i32 0
  %sign = lshr i128 %first, 127
  %another = trunc i128 %sign to i32
  %forty = add i32 %thirty_one, %nine
  %two = add i32 %one, %another
  %sum = add i32 %forty, %two
  %r = call i32 @without_stub(i32 %sum)
  ret i32 %r
}

declare i32 @abs(i32) nonlazybind

define i32 @without_stub(i32 %n) {
  %once = call i32 @abs(i32 %n)
  %twice = tail call i32 @abs(i32 %once)
  ret i32 %twice
}
