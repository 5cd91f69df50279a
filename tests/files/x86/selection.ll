; test: llc
@near = dso_local global [4 x i32] zeroinitializer
@far = external global i32

define i32 @addressing(ptr %p, i64 %i, i32 %x) {
  %next = add i64 %i, 3
  %element = getelementptr i32, ptr %p, i64 %next
  %value = load i32, ptr %element
  %sum = add i32 %x, %value
  ret i32 %sum
}

define i64 @lea(i64 %a, i64 %b) {
  %scaled = shl i64 %b, 3
  %sum = add i64 %a, %scaled
  %more = add i64 %sum, 5
  %times = mul i64 %more, 24
  ret i64 %times
}

define void @position_independent() {
  %value = load i32, ptr @far
  store i32 %value, ptr getelementptr (i8, ptr @near, i64 8)
  ret void
}

define void @read_modify_write(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %new = or i32 %old, %x
  store i32 %new, ptr %p
  ret void
}

; The load cannot wait until after a store that may change it.
define void @load_stays_first(ptr %p, ptr %q, i32 %x) {
  %old = load i32, ptr %p
  store i32 0, ptr %q
  %new = or i32 %old, %x
  store i32 %new, ptr %p
  ret void
}

define i32 @overflow_flag(i32 %a, i32 %b) {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %sum = extractvalue { i32, i1 } %pair, 0
  %overflow = extractvalue { i32, i1 } %pair, 1
  %result = select i1 %overflow, i32 %b, i32 %sum
  ret i32 %result
}

define i32 @carry(i32 %count, i64 %a, i64 %b) {
  %below = icmp ult i64 %a, %b
  %one = zext i1 %below to i32
  %more = add i32 %count, %one
  ret i32 %more
}

define i32 @float_equality(double %a, double %b, i32 %x, i32 %y) {
  %same = fcmp oeq double %a, %b
  %result = select i1 %same, i32 %x, i32 %y
  ret i32 %result
}

define float @minimum(float %a, float %b) {
  %less = fcmp olt float %a, %b
  %result = select i1 %less, float %a, float %b
  ret float %result
}

define ptr @return_address() {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare ptr @llvm.returnaddress(i32)
