; test: llc -mcpu=cortex-a15 -mtriple=thumbv7a-none-eabi
; test: llc -mcpu=cortex-m4 -mtriple=thumbv7em-none-eabi
@count = global i32 0
declare void @work()

define void @request() nounwind alignstack(8) "interrupt"="IRQ" {
  tail call void @work()
  ret void
}

define void @fast_request() nounwind "interrupt"="FIQ" {
  tail call void @work()
  ret void
}

define void @system_call() nounwind "interrupt"="SWI" {
  store volatile i32 1, ptr @count
  ret void
}
