//! Accounts for the bytes of a build's runs that lack frames.

use memfleet_model::{Losses, ModuleLoss};

use super::rebase::Modules;
use super::samples::RunSamples;
use super::stack_loss::StackLoss;
use crate::Binaries;

/// Weighted sums over the runs that were folded.
#[derive(Default)]
pub(super) struct LossTally {
    bytes_by_loss: Vec<Option<u128>>,
    losses: Losses,
}

impl LossTally {
    pub fn add(&mut self, samples: &RunSamples) {
        let add = |sum: &mut u128, bytes: u128| {
            *sum = sum.saturating_add(bytes.saturating_mul(samples.run.weight.into()));
        };
        self.bytes_by_loss.resize(samples.bytes_by_loss.len(), None);
        for (sum, bytes) in self.bytes_by_loss.iter_mut().zip(&samples.bytes_by_loss) {
            bytes.iter().for_each(|&bytes| add(sum.get_or_insert(0), bytes));
        }
        add(&mut self.losses.depth_cut_bytes, samples.depth_cut_bytes);
        add(&mut self.losses.possibly_recounted_bytes, samples.possibly_recounted_bytes);
    }

    pub fn finish(mut self, kinds: &[StackLoss], modules: &Modules, binaries: &Binaries) -> Losses {
        let mut charge = |(module, cause), unattributed_bytes, incomplete_bytes| {
            let build = modules.build(module);
            let name = binaries.name(&build).map(String::from);
            let loss = ModuleLoss { build, cause, name, unattributed_bytes, incomplete_bytes };
            self.losses.add_module(&loss);
        };
        for (loss, bytes) in kinds.iter().zip(self.bytes_by_loss) {
            let Some(bytes) = bytes else { continue };
            match loss.unattributed {
                Some(code) => charge(code, bytes, 0),
                None => loss.missing.iter().for_each(|&code| charge(code, 0, bytes)),
            }
        }
        self.losses
    }
}
