//! How live values are stored. `stored!` builds the conversions of whole types from these.

use memfleet_memprof::BuildId;
use memfleet_model::{CallId, CallTraits, CodeSize, Digest, Step};

use crate::ids::{FrameId, LocationId};

/// A type that represents `Live` in a file.
pub trait Stores<Live> {
    fn store(live: Live) -> Self;
    fn load(self) -> Live;
}

/// Each line gives a live type, its stored type, and the expressions that store and load a value.
macro_rules! conversions {
    ($($live:ty => $stored:ty: |$it:ident| $store:expr, $load:expr;)*) => {$(
        impl Stores<$live> for $stored {
            #[inline(always)]
            fn store($it: $live) -> Self { $store }
            #[inline(always)]
            fn load(self) -> $live { let $it = self; $load }
        }
    )*};
}

conversions! {
    u32 => u32: |it| it, it;
    u64 => u64: |it| it, it;
    u128 => u128: |it| it, it;
    String => String: |it| it, it;
    (String, u32) => (String, u32): |it| it, it;
    u32 => u128: |it| it.into(), it as u32;
    u64 => u128: |it| it.into(), it as u64;
    f32 => u128: |it| it.to_bits().into(), f32::from_bits(it as u32);
    Digest => u128: |it| it.0, Digest(it);
    BuildId => Vec<u8>: |it| it.0, BuildId(it);
    Step => u32: |it| it.call().0 << 1 | u32::from(it.gap()),
        Step::new(CallId(it >> 1), it & 1 == 1);
    FrameId => u32: |it| it.location().0 << 1 | u32::from(it.inline()),
        FrameId::new(LocationId(it >> 1), it & 1 == 1);
    CallTraits => u64: |it| (0..64).map(|bit| u64::from(it.intersects(trait_of(bit))) << bit).sum(),
        (0..64).filter(|bit| it >> bit & 1 == 1).map(trait_of).collect();
}

fn trait_of(bit: usize) -> CallTraits {
    use CodeSize::{Large, Medium, Small};
    const { assert!(Small.bytes() == 56 && Medium.bytes() == 80 && Large.bytes() == 128) };
    match bit {
        0 => CallTraits::CALL_SITE,
        1 => CallTraits::OUTER_CALL_SITE,
        2 => CallTraits::DIRECT,
        3 => CallTraits::INDIRECT,
        4 => CallTraits::INVOKE,
        5 => CallTraits::PLAIN,
        6 => CallTraits::TAIL_CALLS_NEW,
        7 => CallTraits::HIDDEN_CALLEE,
        8 => CallTraits::IN_REWRITTEN_FUNCTION,
        9 => CallTraits::IN_FOLDED_FUNCTION,
        10..16 => CallTraits::empty(),
        _ => CallTraits::reaching([Small, Medium, Large][bit / 16 - 1], bit % 16),
    }
}

impl<Live, Stored: Stores<Live>> Stores<Option<Live>> for Option<Stored> {
    fn store(live: Option<Live>) -> Self {
        live.map(Stored::store)
    }

    fn load(self) -> Option<Live> {
        self.map(Stored::load)
    }
}

/// A list is sorted by its stored values, so the order of a live type cannot show in a file.
impl<Live, Stored: Stores<Live> + Ord> Stores<Vec<Live>> for Vec<Stored> {
    fn store(live: Vec<Live>) -> Self {
        let mut stored = Self::from_iter(live.into_iter().map(Stored::store));
        stored.sort_unstable();
        stored
    }

    fn load(self) -> Vec<Live> {
        self.into_iter().map(Stored::load).collect()
    }
}

/// Declares a stored type. With `for Live`, it also converts each field or variant to and from the
/// one of the same name in `Live`, and fails to compile unless the two types have the same ones.
macro_rules! stored {
    ($(#[$meta:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
        pub struct $name { $(pub $field: $type),* }
    };
    (struct $name:ident for $live:ident { $($field:ident: $type:ty),* $(,)? }) => {
        stored! { struct $name { $($field: $type),* } }
        impl Stores<$live> for $name {
            fn store($live { $($field),* }: $live) -> Self {
                Self { $($field: Stores::store($field)),* }
            }
            fn load(self) -> $live { $live { $($field: self.$field.load()),* } }
        }
    };
    (enum $name:ident for $live:ident { $($case:ident $(($value:ident: $type:ty))?),* $(,)? }) => {
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
        pub enum $name { $($case $(($type))?),* }
        impl Stores<$live> for $name {
            fn store(live: $live) -> Self {
                match live { $($live::$case $(($value))? => Self::$case $(($value))?),* }
            }
            fn load(self) -> $live {
                match self { $(Self::$case $(($value))? => $live::$case $(($value))?),* }
            }
        }
    };
}
pub(super) use stored;
