; test: opt -passes=instcombine,simplifycfg,instcombine
; exits: 1
; The first run leaves `%again` alone. It is as it was for the second, but by then a branch decides it.
declare void @llvm.sideeffect()

define i1 @newly_guarded(i32 %x, i1 %p) {
entry:
  br i1 false, label %inner, label %test
test:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inner, label %out
inner:
  call void @llvm.sideeffect()
  br i1 %p, label %deep, label %out
deep:
  call void @llvm.sideeffect()
  %again = icmp ult i32 %x, 20
  ret i1 %again
out:
  call void @llvm.sideeffect()
  ret i1 false
}

define i32 @main() {
  %r = call i1 @newly_guarded(i32 3, i1 true)
  %status = zext i1 %r to i32
  ret i32 %status
}
