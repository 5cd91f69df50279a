; Edit this, or paste your own IR.
; It is this C, before any pass:
;
;  static int square(int x) {
;    return x * x;
;  }
;
;  int sum_of_squares(int *values,
;      int count, int scale) {
;    int sum = 0;
;    #pragma clang loop vectorize(disable)
;    for (int i = 0; i < count; i++)
;      sum += square(values[i])
;           * (scale * 8);
;    return sum;
;  }

define i32 @sum_of_squares(ptr noundef %values, i32 noundef %count, i32 noundef %scale) {
entry:
  %values.addr = alloca ptr
  %count.addr = alloca i32
  %scale.addr = alloca i32
  %sum = alloca i32
  %i = alloca i32
  store ptr %values, ptr %values.addr
  store i32 %count, ptr %count.addr
  store i32 %scale, ptr %scale.addr
  store i32 0, ptr %sum
  store i32 0, ptr %i
  br label %for.cond

for.cond:
  %0 = load i32, ptr %i
  %1 = load i32, ptr %count.addr
  %cmp = icmp slt i32 %0, %1
  br i1 %cmp, label %for.body, label %for.end

for.body:
  %2 = load ptr, ptr %values.addr
  %3 = load i32, ptr %i
  %idxprom = sext i32 %3 to i64
  %arrayidx = getelementptr inbounds i32, ptr %2, i64 %idxprom
  %4 = load i32, ptr %arrayidx
  %call = call i32 @square(i32 noundef %4)
  %5 = load i32, ptr %scale.addr
  %mul = mul nsw i32 %5, 8
  %mul1 = mul nsw i32 %call, %mul
  %6 = load i32, ptr %sum
  %add = add nsw i32 %6, %mul1
  store i32 %add, ptr %sum
  %7 = load i32, ptr %i
  %inc = add nsw i32 %7, 1
  store i32 %inc, ptr %i
  br label %for.cond, !llvm.loop !0

for.end:
  %8 = load i32, ptr %sum
  ret i32 %8
}

define internal i32 @square(i32 noundef %x) {
entry:
  %x.addr = alloca i32
  store i32 %x, ptr %x.addr
  %0 = load i32, ptr %x.addr
  %1 = load i32, ptr %x.addr
  %mul = mul nsw i32 %0, %1
  ret i32 %mul
}

; The pragma. Change the 1 to 0, and the loop becomes vectors.
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 1}
