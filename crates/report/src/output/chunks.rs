//! Formats rows on all threads, and writes them in order.

use std::io::{self, Write};

use rayon::prelude::*;

/// Rows that one task formats. With their names they take a few hundred kilobytes.
const CHUNK_ROWS: usize = 256;

/// Chunks that each thread formats while the batch before them is written.
const CHUNKS_PER_THREAD: usize = 4;

/// Writes what `format` makes of each chunk of rows. It is also given the number of the first row.
pub(super) fn write_chunks<R: Sync>(
    out: &mut dyn Write,
    rows: &[R],
    format: impl Fn(&mut Vec<u8>, usize, &[R]) + Sync,
) -> io::Result<()> {
    let chunks = rayon::current_num_threads() * CHUNKS_PER_THREAD;
    let (mut ready, mut next) = (vec![Vec::new(); chunks], vec![Vec::new(); chunks]);
    for (number, batch) in rows.chunks(chunks * CHUNK_ROWS).enumerate() {
        let fill = |(chunk, (text, rows)): (usize, (&mut Vec<u8>, &[R]))| {
            format(text, (number * chunks + chunk) * CHUNK_ROWS, rows);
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
