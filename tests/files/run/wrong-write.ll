; test: run --call 'keep([i8 0, 0], <1, 2>, <3, 4>, <true, poison>)' -passes=instcombine<unsound-select-lanes>
; What a call leaves behind an argument is part of what it does.
define void @keep(ptr %p, <2 x i8> %x, <2 x i8> %y, <2 x i1> %c) {
  %mix = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 0, i32 3>
  %splat = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> zeroinitializer
  %r = select <2 x i1> %splat, <2 x i8> %mix, <2 x i8> %y
  store <2 x i8> %r, ptr %p
  ret void
}
