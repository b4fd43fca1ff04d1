//! Keeps the disk busy with the files that will be read next.

use std::io::IoSliceMut;
use std::num::NonZeroU64;
use std::path::Path;

use rustix::fs::{Advice, fadvise};
use rustix::io::{ReadWriteFlags, preadv2};

use crate::open_regular;

/// The kernel cuts each request down to the device's read-ahead size, which is seldom less than this.
const REQUEST: u64 = 512 << 10;

/// Starts reading a file into the page cache, and does not wait for it.
///
/// It is only advice. Whatever fails here fails again, and is reported, when the file is opened.
pub(crate) fn read_ahead(path: &Path) {
    let Ok((file, metadata)) = open_regular(path) else { return };
    let last_byte = metadata.len().saturating_sub(1);
    if preadv2(&file, &mut [IoSliceMut::new(&mut [0])], last_byte, ReadWriteFlags::NOWAIT).is_ok() {
        // Its end is cached, so the rest probably is, and asking would cost a walk over its pages.
        return;
    }
    for offset in (0..metadata.len()).step_by(REQUEST as usize) {
        let _ = fadvise(&file, offset, NonZeroU64::new(REQUEST), Advice::WillNeed);
    }
}
