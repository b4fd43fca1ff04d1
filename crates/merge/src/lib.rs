//! Sharded tries and the zero-copy index of memfleet.
