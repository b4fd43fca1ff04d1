//! The forms of `operator new` that have a twin which takes a `__hot_cold_t`.

use iced_x86::Register;

/// Each form's plain name, its twin's name, and the register of the twin's last argument.
const FORMS: [(&str, &str, Register); 10] = [
    ("_Znwm", "_Znwm12__hot_cold_t", Register::RSI),
    ("_Znam", "_Znam12__hot_cold_t", Register::RSI),
    ("_ZnwmRKSt9nothrow_t", "_ZnwmRKSt9nothrow_t12__hot_cold_t", Register::RDX),
    ("_ZnamRKSt9nothrow_t", "_ZnamRKSt9nothrow_t12__hot_cold_t", Register::RDX),
    ("_ZnwmSt11align_val_t", "_ZnwmSt11align_val_t12__hot_cold_t", Register::RDX),
    ("_ZnamSt11align_val_t", "_ZnamSt11align_val_t12__hot_cold_t", Register::RDX),
    (
        "_ZnwmSt11align_val_tRKSt9nothrow_t",
        "_ZnwmSt11align_val_tRKSt9nothrow_t12__hot_cold_t",
        Register::RCX,
    ),
    (
        "_ZnamSt11align_val_tRKSt9nothrow_t",
        "_ZnamSt11align_val_tRKSt9nothrow_t12__hot_cold_t",
        Register::RCX,
    ),
    ("__size_returning_new", "__size_returning_new_hot_cold", Register::RSI),
    ("__size_returning_new_aligned", "__size_returning_new_aligned_hot_cold", Register::RDX),
];

/// `new` or `new[]`, with or without `nothrow` and an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NewForm(usize);

impl NewForm {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FORMS.len()).map(Self)
    }

    pub fn plain(self) -> Operator {
        Operator { takes_hint: false, form: self }
    }

    pub fn hinted(self) -> Operator {
        Operator { takes_hint: true, form: self }
    }

    /// The register whose low byte is the hint.
    pub fn hint_register(self) -> Register {
        FORMS[self.0].2
    }
}

/// One `operator new`. Plain operators sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Operator {
    pub takes_hint: bool,
    pub form: NewForm,
}

impl Operator {
    pub fn named(name: &[u8]) -> Option<Self> {
        (name.starts_with(b"_Zn") || name.starts_with(b"__size")).then_some(())?;
        let mut operators = NewForm::all().flat_map(|form| [form.plain(), form.hinted()]);
        operators.find(|operator| operator.name().as_bytes() == name)
    }

    pub fn name(self) -> &'static str {
        let (plain, hinted, _) = FORMS[self.form.0];
        if self.takes_hint { hinted } else { plain }
    }
}
