//! LLVM's counters, widened and reduced to those that merge in any order.

use crate::Field;

/// The four sums that decide a context's type and weigh it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// `AllocCount`.
    pub allocations: u128,
    /// `TotalSize`: bytes ever allocated.
    pub bytes: u128,
    /// `TotalLifetime`, in milliseconds.
    pub lifetime: u128,
    /// `TotalLifetimeAccessDensity`.
    pub density: u128,
}

impl Usage {
    /// The same usage within LLVM's field widths.
    ///
    /// Count, lifetime and density shrink by one power of two, and bits shifted out stay as a
    /// sticky low bit. Each then rounds to the same f32 mantissa, so the type cannot change.
    #[inline]
    pub fn narrowed(self) -> Self {
        let excess = |value: u128, bits: u32| (128 - value.leading_zeros()).saturating_sub(bits);
        let shift = excess(self.allocations, 32).max(excess(self.lifetime | self.density, 64));
        let shrink = |value: u128| value >> shift | u128::from(value & ((1 << shift) - 1) != 0);
        Self {
            allocations: shrink(self.allocations),
            bytes: self.bytes.min(u64::MAX.into()),
            lifetime: shrink(self.lifetime),
            density: shrink(self.density),
        }
    }

    /// Mean lifetime in milliseconds and mean accesses per byte and second, as LLVM computes them.
    #[inline]
    pub fn means(self) -> Means {
        let fits = self.allocations >> 32 == 0 && (self.lifetime | self.density) >> 64 == 0;
        let usage = if fits { self } else { self.narrowed() };
        let allocations = usage.allocations as u32 as f32;
        Means {
            lifetime: usage.lifetime as u64 as f32 / allocations,
            density: usage.density as u64 as f32 / allocations / 100.0,
        }
    }
}

/// What thresholds are compared with. Neither is finite if nothing was allocated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Means {
    /// Milliseconds per allocation.
    pub lifetime: f32,
    /// Accesses per byte and second, per allocation.
    pub density: f32,
}

/// The least and the greatest of some values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<T> {
    /// The type's largest value, if there were no values.
    pub min: T,
    /// Zero, if there were no values.
    pub max: T,
}

impl<T: Ord + Copy> Span<T> {
    #[inline]
    fn widen(&mut self, other: Self) {
        *self = Self { min: self.min.min(other.min), max: self.max.max(other.max) };
    }
}

/// A MemInfoBlock without its timestamps, CPU ids and histogram.
///
/// Sums saturate, which keeps them associative. At these widths no fleet gets there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counters {
    /// The sums that the compiler reads.
    pub usage: Usage,
    /// `TotalAccessCount`.
    pub accesses: u128,
    /// `TotalAccessDensity`.
    pub access_density: u128,
    /// `NumMigratedCpu`, `NumLifetimeOverlaps`, `NumSameAllocCpu` and `NumSameDeallocCpu`.
    pub events: [u64; 4],
    /// The greatest `DataTypeId`.
    pub data_type: u64,
    /// `MinAccessCount` and `MaxAccessCount`.
    pub access_span: Span<u64>,
    /// `MinSize` and `MaxSize`.
    pub size_span: Span<u32>,
    /// `MinLifetime` and `MaxLifetime`.
    pub lifetime_span: Span<u32>,
    /// `MinAccessDensity` and `MaxAccessDensity`.
    pub access_density_span: Span<u32>,
    /// `MinLifetimeAccessDensity` and `MaxLifetimeAccessDensity`.
    pub density_span: Span<u32>,
}

impl Default for Counters {
    #[inline]
    fn default() -> Self {
        Self::from_fields(|_| None)
    }
}

impl Counters {
    /// Reads a MIB. A field that it lacks leaves the result of any later merge unchanged.
    #[inline(always)]
    pub fn from_fields(value: impl Fn(Field) -> Option<u64>) -> Self {
        use Field::*;
        let or_zero = |field| value(field).unwrap_or(0);
        let least = |field| value(field).unwrap_or(u64::MAX);
        let span = |min, max| Span { min: least(min) as u32, max: or_zero(max) as u32 };
        Self {
            usage: Usage {
                allocations: or_zero(AllocCount).into(),
                bytes: or_zero(TotalSize).into(),
                lifetime: or_zero(TotalLifetime).into(),
                density: or_zero(TotalLifetimeAccessDensity).into(),
            },
            accesses: or_zero(TotalAccessCount).into(),
            access_density: or_zero(TotalAccessDensity).into(),
            events: [
                or_zero(NumMigratedCpu),
                or_zero(NumLifetimeOverlaps),
                or_zero(NumSameAllocCpu),
                or_zero(NumSameDeallocCpu),
            ],
            data_type: or_zero(DataTypeId),
            access_span: Span { min: least(MinAccessCount), max: or_zero(MaxAccessCount) },
            size_span: span(MinSize, MaxSize),
            lifetime_span: span(MinLifetime, MaxLifetime),
            access_density_span: span(MinAccessDensity, MaxAccessDensity),
            density_span: span(MinLifetimeAccessDensity, MaxLifetimeAccessDensity),
        }
    }

    /// The value to write for each field of a MIB, within that field's width.
    #[inline]
    pub fn to_fields(&self) -> impl Fn(Field) -> u64 {
        use Field::*;
        let usage = self.usage.narrowed();
        move |field| {
            let least = |min: u64, max: u64| if min == field.limit() && max == 0 { 0 } else { min };
            let least32 = |span: Span<u32>| least(span.min.into(), span.max.into());
            let value: u128 = match field {
                AllocCount => usage.allocations,
                TotalSize => usage.bytes,
                TotalLifetime => usage.lifetime,
                TotalLifetimeAccessDensity => usage.density,
                TotalAccessCount => self.accesses,
                TotalAccessDensity => self.access_density,
                NumMigratedCpu => self.events[0].into(),
                NumLifetimeOverlaps => self.events[1].into(),
                NumSameAllocCpu => self.events[2].into(),
                NumSameDeallocCpu => self.events[3].into(),
                DataTypeId => self.data_type.into(),
                MinAccessCount => least(self.access_span.min, self.access_span.max).into(),
                MaxAccessCount => self.access_span.max.into(),
                MinSize => least32(self.size_span).into(),
                MaxSize => self.size_span.max.into(),
                MinLifetime => least32(self.lifetime_span).into(),
                MaxLifetime => self.lifetime_span.max.into(),
                MinAccessDensity => least32(self.access_density_span).into(),
                MaxAccessDensity => self.access_density_span.max.into(),
                MinLifetimeAccessDensity => least32(self.density_span).into(),
                MaxLifetimeAccessDensity => self.density_span.max.into(),
                AllocTimestamp | DeallocTimestamp | AllocCpuId | DeallocCpuId
                | AccessHistogramSize | AccessHistogram => 0,
            };
            value.min(field.limit().into()) as u64
        }
    }

    /// Adds the allocations that `other` describes.
    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        let add = |sum: &mut u128, more| *sum = sum.saturating_add(more);
        add(&mut self.usage.allocations, other.usage.allocations);
        add(&mut self.usage.bytes, other.usage.bytes);
        add(&mut self.usage.lifetime, other.usage.lifetime);
        add(&mut self.usage.density, other.usage.density);
        add(&mut self.accesses, other.accesses);
        add(&mut self.access_density, other.access_density);
        for (sum, more) in self.events.iter_mut().zip(other.events) {
            *sum = sum.saturating_add(more);
        }
        self.data_type = self.data_type.max(other.data_type);
        self.access_span.widen(other.access_span);
        self.size_span.widen(other.size_span);
        self.lifetime_span.widen(other.lifetime_span);
        self.access_density_span.widen(other.access_density_span);
        self.density_span.widen(other.density_span);
    }

    /// Makes every allocation stand for `weight` of them.
    pub fn scale(&mut self, weight: u64) {
        let Self { usage, accesses, access_density, events, .. } = self;
        let Usage { allocations, bytes, lifetime, density } = usage;
        for sum in [allocations, bytes, lifetime, density, accesses, access_density] {
            *sum = sum.saturating_mul(weight.into());
        }
        *events = events.map(|sum| sum.saturating_mul(weight));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn narrowing_keeps_the_f32_means(
            allocations in 1u128..1 << 70,
            mean_lifetime in 1u128..1 << 30,
            mean_density in 1u128..1 << 30,
            remainder: u64,
        ) {
            let remainder = u128::from(remainder) % allocations;
            let lifetime = allocations * mean_lifetime + remainder;
            let density = allocations * mean_density + remainder;
            let narrow = Usage { allocations, bytes: 7, lifetime, density }.narrowed();
            prop_assert!(narrow.allocations <= u32::MAX.into());
            prop_assert_eq!(narrow.bytes, 7);
            prop_assert_eq!(narrow.means(), Means {
                lifetime: lifetime as f32 / allocations as f32,
                density: density as f32 / allocations as f32 / 100.0,
            });
        }
    }

    #[test]
    fn a_missing_minimum_does_not_hide_a_measured_one() {
        let mut counters = Counters::from_fields(|field| (field == Field::TotalSize).then_some(9));
        assert_eq!(counters.to_fields()(Field::MinSize), 0);
        counters.merge(&Counters::from_fields(|_| Some(5)));
        assert_eq!(counters.to_fields()(Field::MinSize), 5);
        assert_eq!(counters.to_fields()(Field::TotalSize), 14);
    }
}
