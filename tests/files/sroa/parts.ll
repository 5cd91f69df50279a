; test: opt -passes=sroa
; exits: 41
@pair = global { i32, i32 } { i32 3, i32 4 }

define i32 @copied_struct() {
  %s = alloca { i32, i32 }
  call void @llvm.memcpy(ptr %s, ptr @pair, i64 8, i1 false)
  %second = getelementptr { i32, i32 }, ptr %s, i32 0, i32 1
  %result = load i32, ptr %second
  ret i32 %result
}

define i32 @halves_read_as_one(i16 %low) {
  %s = alloca i32
  call void @llvm.memset(ptr %s, i8 0, i64 4, i1 false)
  store i16 %low, ptr %s
  %result = load i32, ptr %s
  ret i32 %result
}

define i32 @lane(i32 %x) {
  %v = alloca <2 x i32>
  store <2 x i32> <i32 1, i32 2>, ptr %v
  %at = getelementptr i32, ptr %v, i32 1
  store i32 %x, ptr %at
  %all = load <2 x i32>, ptr %v
  %result = call i32 @llvm.vector.reduce.add(<2 x i32> %all)
  ret i32 %result
}

define i32 @selected_slot(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  store i32 10, ptr %a
  store i32 20, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %result = load i32, ptr %p
  ret i32 %result
}

define i32 @variable_index_stays(i32 %i) {
  %s = alloca [2 x i32]
  call void @llvm.memcpy(ptr %s, ptr @pair, i64 8, i1 false)
  %at = getelementptr i32, ptr %s, i32 %i
  %result = load i32, ptr %at
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @copied_struct()
  %r2 = call i32 @halves_read_as_one(i16 5)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @lane(i32 7)
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @selected_slot(i1 false)
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @variable_index_stays(i32 1)
  %sum5 = add i32 %sum4, %r5
  ret i32 %sum5
}
