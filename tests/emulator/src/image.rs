//! Loads a code object: its segments, relocations, symbols and instructions.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::ElfFile64;
use object::{Endianness, FileFlags, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use crate::global::GlobalMemory;
use crate::instruction::Inst;

const GFX942: u32 = 0x4c;
/// Set in the ELF flags if XNACK is on, or may be.
const XNACK: u32 = 0x100;
/// How many bytes the instruction cache reads ahead, on RDNA and on CDNA.
const READ_AHEAD: [u64; 2] = [384, 1024];

pub struct Image {
    pub is_cdna: bool,
    pub has_xnack: bool,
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
        let FileFlags::Elf { e_flags, .. } = file.flags() else { bail!("this is no ELF file") };
        let is_cdna = e_flags & 0xff == GFX942;
        let padding = instructions.iter().rev().take_while(|(_, inst)| matches!(&*inst.name, "s_code_end" | "s_nop"));
        let padding: u64 = padding.map(|(_, inst)| inst.size).sum();
        ensure!(padding >= READ_AHEAD[usize::from(is_cdna)], "the instruction cache reads past the end of the code");
        Ok(Self {
            is_cdna,
            has_xnack: e_flags & XNACK != 0,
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
    /// The same, on CDNA. RDNA gives every wave all of them.
    pub sgpr_blocks: usize,
    /// The wave's mode register: the rounding, and then from bit 4 which denormals are kept.
    pub mode: u32,
    /// On RDNA: whether a workgroup has four SIMDs, or two.
    pub spans_two_units: bool,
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
            sgpr_blocks: (first >> 6 & 15) as usize + 1,
            mode: first >> 12 & 0xff,
            spans_two_units: first >> 29 & 1 != 0,
            user_inputs: properties >> 1 & 15,
            user_sgprs: (second >> 1 & 31) as usize,
            group_ids: second >> 7 & 7,
            item_axes: (second >> 11 & 3) + 1,
        }
    }

    /// Whether the hardware can start a workgroup of this many work-items.
    pub fn check(&self, is_cdna: bool, items: usize) -> Result<()> {
        let initial = self.user_sgprs + self.group_ids.count_ones() as usize;
        ensure!(self.lanes == 64 || initial >= 16, "a wave of 32 lanes needs 16 initial SGPRs, and has {initial}");
        let (file, granule) = if is_cdna { (512, 8) } else { (1536, 24) };
        let simds = if is_cdna || self.spans_two_units { 4 } else { 2 };
        let waves = simds * (file / (8 * self.vgpr_blocks).next_multiple_of(granule));
        ensure!(items <= waves * self.lanes, "there are VGPRs for only {waves} waves of a workgroup");
        Ok(())
    }
}
