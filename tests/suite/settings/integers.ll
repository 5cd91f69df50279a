; Integer operations for which some CPUs have an instruction and others do not.

define i32 @divide(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  %r = urem i32 %q, %a
  ret i32 %r
}

define i32 @bits(i32 %a, i32 %b) {
  %c = call i32 @llvm.ctpop.i32(i32 %a)
  %l = call i32 @llvm.ctlz.i32(i32 %c, i1 false)
  %t = call i32 @llvm.cttz.i32(i32 %b, i1 false)
  %s = shl i32 %l, %t
  %n = xor i32 %b, -1
  %m = and i32 %s, %n
  %r = call i32 @llvm.bswap.i32(i32 %m)
  ret i32 %r
}

define i32 @signal(i16 %a, i16 %b, i32 %c) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %p = mul i32 %x, %y
  %s = call i32 @llvm.sadd.sat.i32(i32 %p, i32 %c)
  %less = icmp slt i32 %s, %x
  %r = select i1 %less, i32 %s, i32 %c
  ret i32 %r
}

define i64 @memory(ptr %p, ptr %q) {
  store i32 7, ptr %p
  %old = atomicrmw add ptr %q, i32 1 seq_cst
  %byte = load i8, ptr %p
  %wide = sext i8 %byte to i64
  ret i64 %wide
}

define void @count(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
