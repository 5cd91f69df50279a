; Two targets have this CPU, and the module stays with its own.
; test: llc -mcpu=cortex-a53
target triple = "thumbv8a-unknown-linux-gnueabihf"

define available_externally void @no_code() {
  ret void
}
