; test: opt -passes=simplifycfg
declare i32 @__CxxFrameHandler3(...)
declare void @work(i32)

; The empty cleanup is skipped. The last has two ways in, so only the two before it are joined.
define void @chain() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work(i32 0) to label %next unwind label %empty
next:
  invoke void @work(i32 1) to label %done unwind label %first
first:
  %a = cleanuppad within none []
  call void @work(i32 2) [ "funclet"(token %a) ]
  cleanupret from %a unwind label %second
second:
  %b = cleanuppad within none []
  call void @work(i32 3) [ "funclet"(token %b) ]
  cleanupret from %b unwind label %last
empty:
  %c = cleanuppad within none []
  cleanupret from %c unwind label %last
last:
  %from = phi i32 [ 4, %second ], [ 5, %empty ]
  %d = cleanuppad within none []
  call void @work(i32 %from) [ "funclet"(token %d) ]
  cleanupret from %d unwind label %nothing
nothing:
  %e = cleanuppad within none []
  cleanupret from %e unwind to caller
done:
  ret void
}
