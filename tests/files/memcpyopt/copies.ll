; test: opt -passes=memcpyopt
; exits: 24
@a = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@b = global [4 x i32] zeroinitializer

define i32 @copy_of_copy() {
  %temporary = alloca [4 x i32]
  call void @llvm.memcpy(ptr %temporary, ptr @a, i64 16, i1 false)
  call void @llvm.memcpy(ptr @b, ptr %temporary, i64 16, i1 false)
  %result = load i32, ptr @b
  ret i32 %result
}

define i32 @changed_original_stays() {
  %temporary = alloca [4 x i32]
  call void @llvm.memcpy(ptr %temporary, ptr @a, i64 16, i1 false)
  store i32 9, ptr @a
  store i32 9, ptr @b
  call void @llvm.memcpy(ptr @b, ptr %temporary, i64 16, i1 false)
  %result = load i32, ptr @b
  ret i32 %result
}

define void @make(ptr sret(i64) captures(none) %out) {
  store i32 5, ptr %out
  %old = load i32, ptr @b
  %second = getelementptr i8, ptr %out, i64 4
  store i32 %old, ptr %second
  ret void
}

define i32 @filled_directly() {
  %temporary = alloca i64, align 8
  %variable = alloca [2 x i64], align 4
  call void @make(ptr sret(i64) %temporary)
  call void @llvm.memcpy(ptr %variable, ptr %temporary, i64 8, i1 false)
  %result = load i32, ptr %variable
  ret i32 %result
}

; The callee reads the destination.
define i32 @visible_destination_stays() {
  %temporary = alloca i64, align 4
  call void @make(ptr sret(i64) %temporary)
  call void @llvm.memcpy(ptr align 4 @b, ptr %temporary, i64 8, i1 false)
  %result = load i32, ptr getelementptr (i8, ptr @b, i64 4)
  ret i32 %result
}

define i32 @moved_slot(i32 %x) {
  %old = alloca i32
  %new = alloca i32
  store i32 %x, ptr %old
  call void @llvm.memcpy(ptr %new, ptr %old, i64 4, i1 false)
  %result = load i32, ptr %new
  ret i32 %result
}

define i32 @slot_still_in_use_stays(i32 %x) {
  %old = alloca i32
  %new = alloca i32
  store i32 %x, ptr %old
  call void @llvm.memcpy(ptr %new, ptr %old, i64 4, i1 false)
  store i32 0, ptr %old
  %result = load i32, ptr %new
  ret i32 %result
}

define i32 @zeroed_fields() {
  store i32 0, ptr getelementptr (i8, ptr @a, i64 4)
  store i32 0, ptr @a
  store i32 0, ptr getelementptr (i8, ptr @a, i64 8)
  store i32 0, ptr getelementptr (i8, ptr @a, i64 12)
  %result = load i32, ptr @a
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @copy_of_copy()
  %r2 = call i32 @changed_original_stays()
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @filled_directly()
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @visible_destination_stays()
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @moved_slot(i32 7)
  %sum5 = add i32 %sum4, %r5
  %r6 = call i32 @slot_still_in_use_stays(i32 9)
  %sum6 = add i32 %sum5, %r6
  %r7 = call i32 @zeroed_fields()
  %sum7 = add i32 %sum6, %r7
  ret i32 %sum7
}
