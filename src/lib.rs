//! memfleet.
