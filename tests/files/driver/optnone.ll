; test: opt -passes=dce
; test: opt -passes=dce --ignore-optnone
define i32 @f(i32 %x) noinline optnone {
  %unused = add i32 %x, 1
  ret i32 %x
}
