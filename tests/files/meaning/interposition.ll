; test: opt -passes=ipsccp,function-attrs,inline,instcombine
@table = constant i32 1
@own_table = dso_local constant i32 2
@other_name = alias i32, ptr @own_table

define i32 @hook() {
  ret i32 3
}

define hidden i32 @own() {
  ret i32 4
}

define void @user(ptr %p) {
  %a = call i32 @hook()
  store volatile i32 %a, ptr %p
  %b = call i32 @own()
  store volatile i32 %b, ptr %p
  %c = load i32, ptr @table
  store volatile i32 %c, ptr %p
  %d = load i32, ptr @own_table
  store volatile i32 %d, ptr %p
  %e = load i32, ptr @other_name
  store volatile i32 %e, ptr %p
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
