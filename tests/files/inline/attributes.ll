; test: opt -passes=inline
declare void @take(<8 x float>)

define void @plain() {
  ret void
}

define void @flushes() "denormal-fp-math"="preserve-sign" {
  ret void
}

define void @any_mode() "denormal-fp-math"="dynamic" {
  ret void
}

define void @protected() sspstrong {
  ret void
}

define void @handler() "interrupt"="IRQ" {
  ret void
}

define void @newer() "target-cpu"="haswell" {
  ret void
}

define void @passes_a_vector() {
  call void @take(<8 x float> zeroinitializer)
  ret void
}

define void @demanding() noimplicitfloat "no-jump-tables"="true" "probe-stack"="inline-asm" "stack-probe-size"="1024" {
  ret void
}

define void @only_the_first_fits() {
  call void @any_mode()
  call void @flushes()
  call void @protected()
  call void @handler()
  call void @newer()
  call void @plain() "cmse_nonsecure_call"
  ret void
}

define void @has_wider_registers() "target-features"="+avx" {
  call void @plain()
  call void @passes_a_vector()
  ret void
}

define void @has_fewer_registers() "target-features"="-sse" {
  call void @plain()
  ret void
}

define void @adopts() "no-nans-fp-math"="true" "stack-probe-size"="4096" {
  call void @demanding()
  ret void
}
