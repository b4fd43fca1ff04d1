//! Allocation sites as packed rows: a stack id, then the MemInfoBlock fields of a schema.

use super::StackId;
use crate::{Counters, Field};

const STACK_WIDTH: usize = size_of::<u32>();

/// Which MemInfoBlock fields a profile stores, and in what order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    fields: Vec<Field>,
    offsets: [Option<u8>; Field::ALL.len()],
    width: usize,
}

impl Default for Schema {
    /// The four fields that the compiler reads.
    fn default() -> Self {
        Self::new(Field::USED_BY_COMPILER)
    }
}

impl Schema {
    /// Every field, as with `--memprof-full-schema`.
    pub fn full() -> Self {
        Self::new(Field::ALL)
    }

    /// These fields in this order. A repeat is left out.
    pub fn new(fields: impl IntoIterator<Item = Field>) -> Self {
        let mut schema = Self { fields: Vec::new(), offsets: Default::default(), width: 0 };
        for field in fields {
            if !schema.contains(field) {
                schema.fields.push(field);
                schema.offsets[field as usize] = Some(schema.width as u8);
                schema.width += field.width();
            }
        }
        schema
    }

    /// The fields, in stored order.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Whether `field` is stored.
    pub fn contains(&self, field: Field) -> bool {
        self.offsets[field as usize].is_some()
    }

    /// The size of one MemInfoBlock.
    pub(crate) fn width(&self) -> usize {
        self.width
    }
}

/// One packed MemInfoBlock.
#[derive(Clone, Copy, Debug)]
pub struct PortableMib<'a> {
    schema: &'a Schema,
    /// Its fields, packed in the order of the schema.
    pub bytes: &'a [u8],
}

impl PortableMib<'_> {
    /// The value of `field`, if the schema has it.
    #[inline(always)]
    pub fn get(self, field: Field) -> Option<u64> {
        let bytes = &self.bytes[usize::from(self.schema.offsets[field as usize]?)..];
        Some(match field.width() {
            4 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            _ => u64::from_le_bytes(*bytes.first_chunk()?),
        })
    }

    /// The fields that can be merged.
    #[inline]
    pub fn counters(self) -> Counters {
        Counters::from_fields(|field| self.get(field))
    }
}

/// The allocation sites of a profile. Several records may list one row.
#[derive(Clone, Debug, Default)]
pub struct Allocations {
    schema: Schema,
    rows: Vec<u8>,
}

impl Allocations {
    /// No rows yet, and room for `rows` of them.
    pub fn with_capacity(schema: Schema, rows: usize) -> Self {
        Self { rows: Vec::with_capacity(rows * (STACK_WIDTH + schema.width)), schema }
    }

    /// The fields of each row.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len() / self.row_width()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// One row.
    #[inline]
    pub fn get(&self, row: u32) -> (StackId, PortableMib<'_>) {
        let row = &self.rows[row as usize * self.row_width()..][..self.row_width()];
        let (stack, bytes) = row.split_first_chunk().expect("a row starts with its stack");
        (StackId(u32::from_le_bytes(*stack)), PortableMib { schema: &self.schema, bytes })
    }

    /// Every row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (StackId, PortableMib<'_>)> {
        (0..self.len() as u32).map(|row| self.get(row))
    }

    /// Adds a row. Each value must be within [`Field::limit`].
    #[inline]
    pub fn push(&mut self, stack: StackId, value: impl Fn(Field) -> u64) {
        self.rows.extend_from_slice(&stack.0.to_le_bytes());
        for &field in &self.schema.fields {
            match field.width() {
                4 => self.rows.extend_from_slice(&(value(field) as u32).to_le_bytes()),
                _ => self.rows.extend_from_slice(&value(field).to_le_bytes()),
            }
        }
    }

    /// Adds the rows of `other`, which has the same schema, with their stack ids grown by `shift`.
    pub fn append(&mut self, other: &Self, shift: u32) {
        assert_eq!(self.schema, other.schema);
        for (stack, mib) in other.iter() {
            self.push_packed(StackId(stack.0 + shift), mib.bytes);
        }
    }

    #[inline]
    pub(crate) fn push_packed(&mut self, stack: StackId, mib: &[u8]) {
        self.rows.extend_from_slice(&stack.0.to_le_bytes());
        self.rows.extend_from_slice(mib);
    }

    /// The same rows under another schema, with 0 in the fields that are new.
    pub(crate) fn repacked(&self, schema: Schema) -> Self {
        let mut repacked = Self::with_capacity(schema, self.len());
        for (stack, mib) in self.iter() {
            repacked.push(stack, |field| mib.get(field).unwrap_or(0));
        }
        repacked
    }

    #[inline]
    fn row_width(&self) -> usize {
        STACK_WIDTH + self.schema.width
    }
}
