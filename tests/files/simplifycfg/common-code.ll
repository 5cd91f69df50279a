; test: opt -passes=simplifycfg<hoist-common-insts;sink-common-insts>
; exits: 15
@g = global i32 4

; What is hoisted keeps only the flags that both had.
define i32 @hoist_and_sink(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %else
then:
  %a = add nuw nsw i32 %x, 1
  store volatile i32 %a, ptr @g
  store i32 1, ptr @g
  br label %done
else:
  %b = add nsw i32 %x, 1
  %twice = shl i32 %b, 1
  store i32 %twice, ptr @g
  br label %done
done:
  %result = load i32, ptr @g
  ret i32 %result
}

define i32 @one() {
  ret i32 1
}

define i32 @fifteen() {
  ret i32 15
}

define i32 @calls_stay_direct(i1 %c) {
entry:
  br i1 %c, label %then, label %else
then:
  %a = call i32 @one()
  br label %done
else:
  %b = call i32 @fifteen()
  br label %done
done:
  %result = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @hoist_and_sink(i1 false, i32 -1)
  %r2 = call i32 @calls_stay_direct(i1 false)
  %sum2 = add i32 %r1, %r2
  ret i32 %sum2
}
