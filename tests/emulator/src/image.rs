//! Loads a code object: its segments, relocations, symbols and instructions.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::ElfFile64;
use object::{Endianness, FileFlags, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use crate::instruction::Inst;
use crate::memory::GlobalMemory;

const GFX942: u32 = 0x4c;

pub struct Image {
    pub is_cdna: bool,
    pub symbols: HashMap<String, u64>,
    pub code: HashMap<u64, Inst>,
}

impl Image {
    pub fn load(path: &Path, memory: &mut GlobalMemory) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let file = ElfFile64::<Endianness>::parse(&*bytes)?;
        let size = file.segments().map(|segment| segment.address() + segment.size()).max().unwrap_or(0);
        let base = memory.allocate(vec![0; size.next_multiple_of(4096) as usize]);
        for segment in file.segments() {
            memory.bytes(base + segment.address(), segment.data()?.len())?.copy_from_slice(segment.data()?);
        }
        for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let target = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    let symbol = file.dynamic_symbol_table().context("no symbol table")?.symbol_by_index(index)?;
                    if symbol.is_undefined() {
                        bail!("`{}` is not defined", symbol.name()?);
                    }
                    symbol.address()
                }
                _ => 0,
            };
            memory
                .bytes(base + place, 8)?
                .copy_from_slice(&(base + target).wrapping_add_signed(relocation.addend()).to_le_bytes());
        }
        let listing = Command::new("llvm-objdump-22").arg("--disassemble").arg(path).output()?;
        ensure!(listing.status.success(), "{}", String::from_utf8_lossy(&listing.stderr));
        let instructions = String::from_utf8(listing.stdout)?.lines().filter_map(Inst::parse).collect::<Vec<_>>();
        Ok(Self {
            is_cdna: matches!(file.flags(), FileFlags::Elf { e_flags, .. } if e_flags & 0xff == GFX942),
            symbols: file
                .symbols()
                .filter_map(|symbol| Some((symbol.name().ok()?.into(), base + symbol.address())))
                .collect(),
            code: instructions.into_iter().map(|(address, inst)| (base + address, inst)).collect(),
        })
    }
}

/// The 64 bytes that tell the hardware how to start a kernel.
pub struct Descriptor {
    pub entry: u64,
    pub lds_bytes: usize,
    pub scratch_bytes: usize,
    pub argument_bytes: usize,
    pub lanes: usize,
    /// In units of eight.
    pub vgpr_blocks: usize,
    /// One bit for each of the dispatch pointer, the queue pointer, the arguments and the dispatch id.
    pub user_inputs: u32,
    pub user_sgprs: usize,
    /// One bit for each axis.
    pub group_ids: u32,
    pub item_axes: u32,
}

impl Descriptor {
    pub fn parse(address: u64, bytes: &[u8]) -> Self {
        const DYNAMIC_STACK: usize = 32 << 10;
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|index| bytes[at + index]));
        let (first, second, properties) = (word(48), word(52), word(56));
        let scratch_bytes = word(4) as usize + if properties >> 11 & 1 != 0 { DYNAMIC_STACK } else { 0 };
        Self {
            entry: address.wrapping_add(u64::from(word(20)) << 32 | u64::from(word(16))),
            lds_bytes: word(0) as usize,
            scratch_bytes: if second & 1 != 0 { scratch_bytes } else { 0 },
            argument_bytes: word(8) as usize,
            lanes: if properties >> 10 & 1 != 0 { 32 } else { 64 },
            vgpr_blocks: (first & 63) as usize + 1,
            user_inputs: properties >> 1 & 15,
            user_sgprs: (second >> 1 & 31) as usize,
            group_ids: second >> 7 & 7,
            item_axes: (second >> 11 & 3) + 1,
        }
    }
}
