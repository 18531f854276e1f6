//! What the kernel and the C library know of this process's memory.

#![expect(unsafe_code)]

use std::ops::Range;
use std::{fs, io};

use bromo_runtime::memory::{Address, KB, PAGE};

/// An entry of `/proc/self/smaps`.
#[derive(Debug, PartialEq)]
pub struct Mapping {
    pub addresses: Range<Address>,
    pub is_accessible: bool,
    pub is_executable: bool,
    /// A path, a name in brackets, or nothing.
    pub name: String,
    pub resident: usize,
}

impl Mapping {
    pub fn size(&self) -> usize {
        self.addresses.end - self.addresses.start
    }

    fn parse(line: &str) -> Option<Mapping> {
        let mut columns = line.splitn(6, ' ');
        let (start, end) = columns.next()?.split_once('-')?;
        let address = |digits| usize::from_str_radix(digits, 16).ok().map(Address);
        let (addresses, access) = (address(start)?..address(end)?, columns.next()?);
        let name = columns.nth(3).unwrap_or_default().trim_start().into();
        let (is_accessible, is_executable) = (!access.starts_with("---"), access.contains('x'));
        Some(Mapping { addresses, is_accessible, is_executable, name, resident: 0 })
    }
}

/// By rising address.
pub fn mappings() -> io::Result<Vec<Mapping>> {
    Ok(parse(&String::from_utf8_lossy(&fs::read("/proc/self/smaps")?)))
}

fn parse(smaps: &str) -> Vec<Mapping> {
    let mut mappings: Vec<Mapping> = Vec::new();
    for line in smaps.lines() {
        if let (Some(size), Some(last)) = (line.strip_prefix("Rss:"), mappings.last_mut()) {
            last.resident = size.trim_end_matches("kB").trim().parse().unwrap_or(0) * KB;
        } else if let Some(mapping) = Mapping::parse(line) {
            // The file is read in pieces, and a mapping that grows meanwhile is listed again.
            while mappings.pop_if(|last| mapping.addresses.start < last.addresses.end).is_some() {}
            mappings.push(mapping);
        }
    }
    mappings
}

/// The bytes of whole pages that are in memory. Unlike the resident size, this counts a page that has only been read.
pub fn in_memory(pages: Range<Address>) -> usize {
    const STEP: usize = 4096;
    let mut states = [0u8; STEP];
    let count = |start: usize| {
        let size = (pages.end.0 - start).min(STEP * PAGE);
        // SAFETY: the array has a byte for each page. For addresses that are no longer mapped the call fails.
        let failed = unsafe { libc::mincore(Address(start).as_ptr(), size, states.as_mut_ptr()) } != 0;
        if failed { 0 } else { states[..size / PAGE].iter().filter(|&state| state & 1 != 0).count() }
    };
    (pages.start.0..pages.end.0).step_by(STEP * PAGE).map(count).sum::<usize>() * PAGE
}

/// The bytes that `malloc` has handed out, and those that it keeps for later.
#[derive(Default, Clone, Copy)]
pub struct CHeap {
    pub used: usize,
    pub free: usize,
}

/// All zero with a glibc before 2.33, or where another allocator takes its place.
pub fn c_heap() -> CHeap {
    // SAFETY: the name is a C string, and this is the function's type. It has no precondition.
    let info = unsafe {
        let function = libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr());
        let function: Option<extern "C" fn() -> libc::mallinfo2> = std::mem::transmute(function);
        function.map(|function| function())
    };
    info.map(|info| CHeap { used: info.uordblks + info.hblkhd, free: info.fordblks }).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_that_is_listed_twice_counts_once() {
        let mappings = parse(
            "1000-2000 r-xp 00000000 fe:00 12      /a b/Rss: c.so (deleted)\nSize:  4 kB\nRss:   4 kB\n\
             2000-3000 rw-p 00000000 00:00 0 \nRss:   4 kB\nVmFlags: rd wr\n\
             2000-5000 rw-p 00000000 00:00 0 \nRss:  12 kB\n\
             5000-6000 ---p 00000000 00:00 0\nRss:   0 kB\n",
        );
        let facts =
            mappings.iter().map(|it| (it.size(), &*it.name, it.is_accessible, it.is_executable, it.resident));
        let file = (4096, "/a b/Rss: c.so (deleted)", true, true, 4096);
        assert!(
            facts.eq([file, (12288, "", true, false, 12288), (4096, "", false, false, 0)]),
            "{mappings:?}"
        );
    }
}
