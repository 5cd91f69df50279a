; test: llc -mtriple=arm64-apple-macosx10.15
; test: llc -mtriple=arm64-apple-ios17.2.1-simulator
; test: llc -mtriple=x86_64-apple-ios14-macabi
; test: llc -mtriple=x86_64-apple-darwin10
; test: llc -mtriple=arm64-apple-darwin25
; test: llc -mtriple=arm64-apple-darwin

define available_externally void @no_code() {
  ret void
}
