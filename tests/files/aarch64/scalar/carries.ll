; test: llc -mcpu=neoverse-n1
; exits: 0
; A carry or a borrow stays in the flags from one word to the next.

define i64 @add(i64 %a0, i64 %a1, i64 %a2, i64 %b0, i64 %b1, i64 %b2) nounwind {
  %low = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %a0, i64 %b0)
  %c0 = extractvalue {i64, i1} %low, 1
  %in1 = zext i1 %c0 to i64
  %p1 = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %a1, i64 %b1)
  %s1 = extractvalue {i64, i1} %p1, 0
  %x1 = extractvalue {i64, i1} %p1, 1
  %q1 = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %s1, i64 %in1)
  %y1 = extractvalue {i64, i1} %q1, 1
  %c1 = or i1 %x1, %y1
  %in2 = zext i1 %c1 to i64
  %p2 = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %a2, i64 %b2)
  %s2 = extractvalue {i64, i1} %p2, 0
  %x2 = extractvalue {i64, i1} %p2, 1
  %q2 = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %s2, i64 %in2)
  %y2 = extractvalue {i64, i1} %q2, 1
  %c2 = or i1 %x2, %y2
  %top = extractvalue {i64, i1} %q2, 0
  %out = zext i1 %c2 to i64
  %shifted = shl i64 %out, 4
  %r = xor i64 %top, %shifted
  ret i64 %r
}

define i64 @sub(i64 %a0, i64 %a1, i64 %a2, i64 %b0, i64 %b1, i64 %b2) nounwind {
  %low = call {i64, i1} @llvm.usub.with.overflow.i64(i64 %a0, i64 %b0)
  %c0 = extractvalue {i64, i1} %low, 1
  %in1 = zext i1 %c0 to i64
  %p1 = call {i64, i1} @llvm.usub.with.overflow.i64(i64 %a1, i64 %b1)
  %s1 = extractvalue {i64, i1} %p1, 0
  %x1 = extractvalue {i64, i1} %p1, 1
  %q1 = call {i64, i1} @llvm.usub.with.overflow.i64(i64 %s1, i64 %in1)
  %y1 = extractvalue {i64, i1} %q1, 1
  %c1 = or i1 %x1, %y1
  %in2 = zext i1 %c1 to i64
  %p2 = call {i64, i1} @llvm.usub.with.overflow.i64(i64 %a2, i64 %b2)
  %s2 = extractvalue {i64, i1} %p2, 0
  %x2 = extractvalue {i64, i1} %p2, 1
  %q2 = call {i64, i1} @llvm.usub.with.overflow.i64(i64 %s2, i64 %in2)
  %y2 = extractvalue {i64, i1} %q2, 1
  %c2 = or i1 %x2, %y2
  %top = extractvalue {i64, i1} %q2, 0
  %out = zext i1 %c2 to i64
  %shifted = shl i64 %out, 4
  %r = xor i64 %top, %shifted
  ret i64 %r
}

define i32 @main() nounwind {
  %got0 = call i64 @add(i64 -1, i64 -1, i64 -1, i64 1, i64 0, i64 2)
  %wrong0 = xor i64 %got0, 18
  %any0 = or i64 %wrong0, 0
  %got1 = call i64 @add(i64 -1, i64 -2, i64 3, i64 1, i64 0, i64 2)
  %wrong1 = xor i64 %got1, 5
  %any1 = or i64 %wrong1, %any0
  %got2 = call i64 @add(i64 0, i64 -1, i64 3, i64 1, i64 1, i64 2)
  %wrong2 = xor i64 %got2, 6
  %any2 = or i64 %wrong2, %any1
  %got3 = call i64 @sub(i64 0, i64 0, i64 0, i64 1, i64 0, i64 -3)
  %wrong3 = xor i64 %got3, 18
  %any3 = or i64 %wrong3, %any2
  %got4 = call i64 @sub(i64 1, i64 0, i64 5, i64 1, i64 0, i64 2)
  %wrong4 = xor i64 %got4, 3
  %any4 = or i64 %wrong4, %any3
  %got5 = call i64 @sub(i64 0, i64 1, i64 5, i64 1, i64 1, i64 2)
  %wrong5 = xor i64 %got5, 2
  %any5 = or i64 %wrong5, %any4
  %fails = icmp ne i64 %any5, 0
  %r = zext i1 %fails to i32
  ret i32 %r
}
