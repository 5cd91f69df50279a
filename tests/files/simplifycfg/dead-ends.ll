; test: opt -passes=simplifycfg
declare void @work()
declare void @safe() nounwind
declare void @abort() noreturn
declare i32 @personality(...)

define void @after_no_return() {
  call void @abort()
  call void @work()
  ret void
}

define void @branch_to_unreachable(i1 %c, ptr %p) {
entry:
  br i1 %c, label %fine, label %never
never:
  store i32 1, ptr %p
  unreachable
fine:
  ret void
}

; The call may exit, and the store may be seen by a device.
define void @effects_before_unreachable_stay(i1 %c) {
entry:
  br i1 %c, label %calls, label %stores
calls:
  call void @work()
  unreachable
stores:
  store volatile i32 1, ptr null
  unreachable
}

define void @null_in_another_space_stays() {
  store i32 1, ptr addrspace(1) null
  ret void
}

define void @invokes() personality ptr @personality {
entry:
  invoke void @safe() to label %second unwind label %cleanup
second:
  invoke void @work() to label %third unwind label %empty
third:
  invoke void @work() to label %done unwind label %cleanup
done:
  ret void
empty:
  %passed = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %passed
cleanup:
  %caught = landingpad { ptr, i32 } cleanup
  call void @safe()
  resume { ptr, i32 } %caught
}
