; test: opt -passes=inline
declare void @may_throw()
declare void @clean_up() nounwind
declare i32 @personality(...)
@type = external constant ptr

define internal void @callee() personality ptr @personality {
  call void @may_throw()
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %exception
done:
  ret void
}

define i32 @caller() personality ptr @personality {
  invoke void @callee() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %exception, 1
  ret i32 %selector
done:
  ret i32 0
}
