; test: opt -passes=instcombine
define i1 @keeps_the_order(i8 %x, i8 %y) {
  %difference = call i8 @llvm.ssub.sat.i8(i8 %x, i8 %y)
  %r = icmp eq i8 %difference, 0
  ret i1 %r
}

; One bit has no positive number: 0 - -1 saturates to 0.
define i1 @one_bit(i1 %x, i1 %y) {
  %difference = call i1 @llvm.ssub.sat.i1(i1 %x, i1 %y)
  %r = icmp eq i1 %difference, false
  ret i1 %r
}
