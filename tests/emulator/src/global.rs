//! Global memory.

use anyhow::{Context, Result};

/// Each buffer starts this far below a multiple of 4 GiB, so that a lost carry shows.
const LEAD: u64 = 4096;

struct Buffer {
    bytes: Vec<u8>,
    is_remote: bool,
    /// What it held when the kernel started, once the kernel has written to it.
    at_launch: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct GlobalMemory {
    buffers: Vec<Buffer>,
}

impl GlobalMemory {
    pub fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        self.add(Buffer { bytes, is_remote: false, at_launch: None })
    }

    pub fn allocate_remote(&mut self, bytes: Vec<u8>) -> u64 {
        self.add(Buffer { bytes, is_remote: true, at_launch: None })
    }

    fn add(&mut self, buffer: Buffer) -> u64 {
        self.buffers.push(buffer);
        ((self.buffers.len() as u64) << 33) - LEAD
    }

    /// The buffer that holds all of these bytes, and where.
    fn find(&mut self, address: u64, length: usize) -> Result<(&mut Buffer, std::ops::Range<usize>)> {
        let shifted = address.wrapping_add(LEAD) as usize;
        let (number, offset) = (shifted >> 33, shifted % (1 << 33));
        let buffer =
            self.buffers.get_mut(number.wrapping_sub(1)).filter(|buffer| offset + length <= buffer.bytes.len());
        Ok((buffer.with_context(|| format!("there are no {length} bytes at {address:#x}"))?, offset..offset + length))
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        self.find(address, length).map(|(buffer, range)| &mut buffer.bytes[range])
    }

    pub fn is_remote(&mut self, address: u64) -> Result<bool> {
        Ok(self.find(address, 1)?.0.is_remote)
    }

    /// Must come before each store of a kernel.
    pub fn fill_scalar_cache(&mut self, address: u64) -> Result<()> {
        let (buffer, _) = self.find(address, 1)?;
        buffer.at_launch.get_or_insert_with(|| buffer.bytes.clone());
        Ok(())
    }

    pub fn empty_scalar_cache(&mut self) {
        self.buffers.iter_mut().for_each(|buffer| buffer.at_launch = None);
    }

    pub fn through_scalar_cache(&mut self, address: u64, length: usize) -> Result<&[u8]> {
        self.find(address, length).map(|(buffer, range)| &buffer.at_launch.as_ref().unwrap_or(&buffer.bytes)[range])
    }
}
