; test: llc -mtriple=x86_64-pc-windows-msvc -o /dev/null
; test: llc -mtriple=x86_64-unknown-linux-gnu -o /dev/null
declare i32 @__CxxFrameHandler3(...)
declare i32 @other(...)
declare void @work(ptr)

define void @allocates_in_funclet(i64 %size) personality ptr @__CxxFrameHandler3 {
  invoke void @work(ptr null) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  %buffer = alloca i8, i64 %size
  call void @work(ptr %buffer) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}

define void @unknown_personality() personality ptr @other {
  invoke void @work(ptr null) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}

define void @catches_in_cleanup() personality ptr @__CxxFrameHandler3 {
  invoke void @work(ptr null) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  invoke void @work(ptr null) [ "funclet"(token %pad) ] to label %end unwind label %dispatch
dispatch:
  %switch = catchswitch within %pad [label %handler] unwind to caller
handler:
  %catching = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %catching to label %end
end:
  cleanupret from %pad unwind to caller
done:
  ret void
}

define x86_vectorcallcc void @vectorcall(...) {
  ret void
}
