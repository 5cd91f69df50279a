; test: opt -passes=inline
declare i32 @__CxxFrameHandler3(...)
declare void @work()

define internal void @cleans_up() alwaysinline personality ptr @__CxxFrameHandler3 {
  invoke void @work() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}

define internal void @catches() alwaysinline personality ptr @__CxxFrameHandler3 {
  invoke void @work() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %done
done:
  ret void
}

; What unwound to the caller now unwinds to its pad, and a copy in a handler lies within that.
define void @in_try_and_handler() personality ptr @__CxxFrameHandler3 {
  invoke void @cleans_up() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @catches() [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  ret void
}

; Neither is inlined: a cleanup cannot catch, and this one does not unwind to the caller.
define void @in_cleanup() personality ptr @__CxxFrameHandler3 {
  invoke void @work() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @catches() [ "funclet"(token %pad) ]
  call void @cleans_up() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %outer
outer:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
done:
  ret void
}
