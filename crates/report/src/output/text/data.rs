//! What CSV and JSON have in common: plain numbers, and rows formatted on all threads.

use std::io::{self, Write};

use rayon::prelude::*;

use super::cell::{Cell, share};

/// Rows that one task formats. With their names they take a few hundred kilobytes.
const CHUNK_ROWS: usize = 256;

/// Chunks that each thread formats while the batch before them is written.
const CHUNKS_PER_THREAD: usize = 4;

/// Writes what `format` makes of each row and its number, in order.
pub(super) fn write_rows<R: Sync>(
    out: &mut dyn Write,
    rows: &[R],
    format: impl Fn(&mut Vec<u8>, usize, &R) + Sync,
) -> io::Result<()> {
    let chunks = rayon::current_num_threads() * CHUNKS_PER_THREAD;
    let (mut ready, mut next) = (vec![Vec::new(); chunks], vec![Vec::new(); chunks]);
    for (number, batch) in rows.chunks(chunks * CHUNK_ROWS).enumerate() {
        let fill = |(chunk, (text, rows)): (usize, (&mut Vec<u8>, &[R]))| {
            let first = (number * chunks + chunk) * CHUNK_ROWS;
            rows.iter().zip(first..).for_each(|(row, place)| format(text, place, row));
        };
        rayon::in_place_scope(|scope| {
            let tasks = next.par_iter_mut().zip(batch.par_chunks(CHUNK_ROWS)).enumerate();
            scope.spawn(|_| tasks.for_each(fill));
            drain(out, &mut ready)
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    drain(out, &mut ready)
}

fn drain(out: &mut dyn Write, texts: &mut [Vec<u8>]) -> io::Result<()> {
    texts.iter_mut().try_for_each(|text| out.write_all(text).map(|()| text.clear()))
}

/// Appends a cell's number. Other cells append nothing.
#[inline]
pub(super) fn push_number(text: &mut Vec<u8>, cell: Cell) {
    let mut digits = itoa::Buffer::new();
    let number = match cell {
        Cell::Count(0) | Cell::Bytes(0) | Cell::Share(0, _) => "0",
        Cell::Count(count) | Cell::Bytes(count) => match u64::try_from(count) {
            Ok(small) => digits.format(small),
            Err(_) => digits.format(count),
        },
        Cell::Hash(hash) => digits.format(hash),
        Cell::Share(part, whole) => &share(part, whole).to_string(),
        _ => "",
    };
    text.extend_from_slice(number.as_bytes());
}
