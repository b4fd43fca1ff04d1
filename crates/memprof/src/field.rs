//! The fields of LLVM's MemInfoBlock (MIB), listed once for every format that stores them.

macro_rules! fields {
    ($($name:ident: $width:literal,)*) => {
        /// A MemInfoBlock field, under LLVM's name and in LLVM's order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs)]
        pub enum Field { $($name,)* }

        impl Field {
            /// Every field, in tag order.
            pub const ALL: [Field; 27] = [$(Field::$name,)*];

            /// The field's key in YAML.
            pub const fn name(self) -> &'static str {
                match self { $(Field::$name => stringify!($name),)* }
            }

            /// The field's size in bytes, in raw and indexed profiles alike.
            pub const fn width(self) -> usize {
                match self { $(Field::$name => $width,)* }
            }
        }
    };
}

fields! {
    AllocCount: 4,
    TotalAccessCount: 8,
    MinAccessCount: 8,
    MaxAccessCount: 8,
    TotalSize: 8,
    MinSize: 4,
    MaxSize: 4,
    AllocTimestamp: 4,
    DeallocTimestamp: 4,
    TotalLifetime: 8,
    MinLifetime: 4,
    MaxLifetime: 4,
    AllocCpuId: 4,
    DeallocCpuId: 4,
    NumMigratedCpu: 4,
    NumLifetimeOverlaps: 4,
    NumSameAllocCpu: 4,
    NumSameDeallocCpu: 4,
    DataTypeId: 8,
    TotalAccessDensity: 8,
    MinAccessDensity: 4,
    MaxAccessDensity: 4,
    TotalLifetimeAccessDensity: 8,
    MinLifetimeAccessDensity: 4,
    MaxLifetimeAccessDensity: 4,
    AccessHistogramSize: 4,
    AccessHistogram: 8,
}

impl Field {
    /// The fields that the compiler reads, and LLVM's default schema.
    pub const USED_BY_COMPILER: [Field; 4] =
        [Self::AllocCount, Self::TotalSize, Self::TotalLifetime, Self::TotalLifetimeAccessDensity];

    const RAW_OFFSETS: [usize; 27] = {
        let mut offsets = [0; 27];
        let mut index = 1;
        while index < offsets.len() {
            offsets[index] = offsets[index - 1] + Self::ALL[index - 1].width();
            index += 1;
        }
        offsets
    };

    /// The field's number in an indexed profile's schema.
    pub const fn tag(self) -> u64 {
        self as u64 + 1
    }

    /// The largest value that the field can hold.
    pub const fn limit(self) -> u64 {
        u64::MAX >> (64 - 8 * self.width())
    }

    /// Where the field starts in a raw dump's MIB.
    pub(crate) const fn raw_offset(self) -> usize {
        Self::RAW_OFFSETS[self as usize]
    }
}
