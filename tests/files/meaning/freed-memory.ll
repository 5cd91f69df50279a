; test: opt -passes=simplifycfg,licm,instcombine
; exits: 0
; `dereferenceable` holds until something may free the memory.
@other = global i32 0

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @harmless() nofree nosync
declare void @unknown()

define i32 @after_free(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @free(ptr %p)
  br i1 %c, label %read, label %done
read:
  %v = load i32, ptr %p
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

define i32 @loaded_pointer_after_free(ptr %holder, i1 %c) {
entry:
  %p = load ptr, ptr %holder, !dereferenceable !0, !align !0
  call void @free(ptr %p)
  br i1 %c, label %read, label %done
read:
  %v = load i32, ptr %p
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

define i32 @after_release(ptr align 4 dereferenceable(4) %p, ptr %flag, i1 %c) {
entry:
  store atomic i32 1, ptr %flag release, align 4
  br i1 %c, label %read, label %done
read:
  %v = load i32, ptr %p
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

define i32 @after_harmless_call(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @harmless()
  br i1 %c, label %read, label %done
read:
  %v = load i32, ptr %p
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

define i32 @out_of_reach(ptr noalias align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @unknown()
  br i1 %c, label %read, label %done
read:
  %v = load i32, ptr %p
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

define i32 @through_select(ptr align 4 dereferenceable(4) %p, i1 %c) {
  call void @free(ptr %p)
  %at = select i1 %c, ptr %p, ptr @other
  %v = load i32, ptr %at
  ret i32 %v
}

define i32 @slot_out_of_scope(i1 %c, i32 %n) {
entry:
  %slot = alloca i32
  br i1 %c, label %start, label %loop
start:
  call void @llvm.lifetime.start(ptr %slot)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %start ], [ %next, %latch ]
  br i1 %c, label %write, label %latch
write:
  store i32 %i, ptr %slot
  call void @harmless() nounwind willreturn
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  br i1 %c, label %read, label %end
read:
  %v = load i32, ptr %slot
  ret i32 %v
end:
  ret i32 0
}

define i32 @main() {
  %p = call ptr @malloc(i64 4)
  call i32 @after_free(ptr %p, i1 false)
  %q = call ptr @malloc(i64 4)
  call i32 @through_select(ptr %q, i1 false)
  %r = call i32 @slot_out_of_scope(i1 false, i32 3)
  ret i32 %r
}

!0 = !{i64 4}
