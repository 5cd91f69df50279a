; test: llc -mcpu=gfx1100
; Only the wave knows where its LDS appears among flat addresses.
target triple = "amdgcn-amd-amdhsa"

@start_of_lds = addrspace(1) global ptr addrspacecast (ptr addrspace(3) null to ptr)
