//! The table that a fleet's stacks are looked up in, millions of times a second.

use crate::{Digest, prefetch};

const VALUE_BITS: u32 = 32;
const EMPTY: u128 = 0;

/// A map from digests to `u32`s that, unlike `HashMap`, can be told of a lookup in advance.
///
/// A slot is 96 bits of the digest and the value, so a lookup touches one cache line.
#[derive(Clone, Debug)]
pub struct DigestMap {
    slots: Vec<u128>,
    len: usize,
}

impl Default for DigestMap {
    fn default() -> Self {
        Self { slots: vec![EMPTY; 16], len: 0 }
    }
}

impl DigestMap {
    /// How many lookups ahead a loop should call [`DigestMap::prefetch`].
    pub const LOOKAHEAD: usize = 16;

    /// Makes room for `more` new keys.
    pub fn reserve(&mut self, more: usize) {
        let needed = (self.len + more) * 3 / 2;
        if needed >= self.slots.len() {
            // Pages that come zeroed would fault twice: when probed, and again when written.
            let slots =
                std::iter::repeat_n(std::hint::black_box(EMPTY), (needed + 1).next_power_of_two());
            let slots = slots.collect();
            for slot in std::mem::replace(&mut self.slots, slots) {
                if slot != EMPTY {
                    let place = self.find(slot >> VALUE_BITS);
                    self.slots[place] = slot;
                }
            }
        }
    }

    /// Starts loading the slot of `key`.
    #[inline]
    pub fn prefetch(&self, key: Digest) {
        prefetch(&self.slots, self.home(tag(key)) * size_of::<u128>(), 1);
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: Digest) -> Option<u32> {
        let slot = self.slots[self.find(tag(key))];
        (slot != EMPTY).then_some(slot as u32)
    }

    /// The value of `key`, which is `value` if the key is new.
    #[inline]
    pub fn get_or_insert(&mut self, key: Digest, value: u32) -> u32 {
        self.reserve(1);
        let place = self.find(tag(key));
        if self.slots[place] == EMPTY {
            self.slots[place] = tag(key) << VALUE_BITS | u128::from(value);
            self.len += 1;
        }
        self.slots[place] as u32
    }

    /// Top bits, so that growing moves through both tables in order.
    #[inline]
    fn home(&self, tag: u128) -> usize {
        ((tag >> 32) as u64 >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    #[inline]
    fn find(&self, tag: u128) -> usize {
        let mut place = self.home(tag);
        while self.slots[place] >> VALUE_BITS != tag && self.slots[place] != EMPTY {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }
}

/// Never zero, which marks an empty slot.
#[inline]
fn tag(key: Digest) -> u128 {
    key.0 >> VALUE_BITS | 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_first_value_of_each_key_as_it_grows() {
        let key = |number: u32| Digest::of(&number.to_le_bytes());
        let mut map = DigestMap::default();
        for number in 0..5000 {
            assert_eq!(map.get(key(number)), None);
            assert_eq!(map.get_or_insert(key(number), number), number);
            assert_eq!(map.get_or_insert(key(number / 2), 7), number / 2);
        }
    }
}
