//! The `memfleet` command.

mod cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    memfleet::handle_sigbus();
    // Every output is flushed by now. An ordinary exit would have the allocator hand its pages back
    // one range at a time, which the kernel does faster at once.
    signal_hook::low_level::exit(cli::main())
}
