; test: opt -passes=globalopt
; exits: 15
@never_changed = internal global i32 4
@never_read = internal global i32 0
@changed = internal global i32 0
@visible = global i32 3
@escapes = internal global i32 1
@volatile = internal global i32 0

define void @bump(ptr %p) {
  store i32 2, ptr %p
  ret void
}

define i32 @main() {
  store i32 4, ptr @never_changed
  store i32 5, ptr @never_read
  store i32 6, ptr @changed
  store volatile i32 7, ptr @volatile
  call void @bump(ptr @escapes)
  %a = load i32, ptr @never_changed
  %b = load i32, ptr @changed
  %c = load i32, ptr @visible
  %d = load i32, ptr @escapes
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %r = add i32 %ab, %cd
  ret i32 %r
}
