; test: llc -mtriple=bpfel -mcpu=v3
; test: llc -mtriple=bpfel -mcpu=v4
@table = global [4 x i32] zeroinitializer

define i64 @signs(ptr %p, i32 %x) {
  %byte = load i8, ptr @table
  %a = sext i8 %byte to i64
  %b = sext i32 %x to i64
  %sum = add i64 %a, %b
  store i16 -2, ptr %p
  %r = xor i64 %sum, 81985529216486895
  ret i64 %r
}

define i16 @swap_after_a_helper(i16 %x) {
  %time = call i64 inttoptr (i64 5 to ptr)()
  %r = call i16 @llvm.bswap.i16(i16 %x)
  ret i16 %r
}

define i64 @atomics(ptr %p, i64 %x) {
  atomicrmw add ptr %p, i64 %x monotonic
  %old = atomicrmw sub ptr %p, i64 %x seq_cst
  %pair = cmpxchg ptr %p, i64 %old, i64 %x seq_cst seq_cst
  %r = extractvalue { i64, i1 } %pair, 0
  ret i64 %r
}

; Neither narrowed nor merged, unlike the same accesses to a global.
define i32 @context(ptr %ctx) {
  %next = getelementptr i8, ptr %ctx, i64 4
  %field = load i32, ptr %ctx, align 8
  store i32 0, ptr %ctx, align 8
  store i32 0, ptr %next, align 4
  %low = and i32 %field, 255
  ret i32 %low
}
