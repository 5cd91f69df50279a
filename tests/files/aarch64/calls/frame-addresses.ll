; The frame record leads to the caller's, and holds the return address.
; test: llc -mcpu=neoverse-n1
; exits: 1
target triple = "aarch64-unknown-linux-gnu"

define internal i1 @looks_up(ptr %callers_record) nounwind {
  %record = call ptr @llvm.frameaddress(i32 1)
  %is_linked = icmp eq ptr %record, %callers_record
  %address = call ptr @llvm.returnaddress(i32 0)
  %place = call ptr @llvm.addressofreturnaddress()
  %saved = load ptr, ptr %place
  %is_saved = icmp eq ptr %saved, %address
  %entry = call ptr @llvm.sponentry()
  %is_above = icmp ugt ptr %entry, %place
  %both = and i1 %is_linked, %is_saved
  %all = and i1 %both, %is_above
  ret i1 %all
}

define i32 @main() nounwind {
  %record = call ptr @llvm.frameaddress(i32 0)
  %is_right = call i1 @looks_up(ptr %record)
  %result = zext i1 %is_right to i32
  ret i32 %result
}
