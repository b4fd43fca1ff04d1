//! Chooses the allocation calls to make cold: a knapsack whose items may share their weight.
//!
//! Calls that only cold contexts reach cost nothing, and are taken at once. Of the others, every
//! subset of the few with most cold bytes is tried, and what budget it leaves is filled greedily
//! by cold bytes per harm. So the choice is the best one if few calls are contested, and misses it
//! by less than one small call otherwise. Last, the worst bargains are given back.

use rayon::prelude::*;

/// How many of the contested calls have all their subsets tried.
const ENUMERATED_CALLS: usize = 10;

/// A call is a bad bargain if its not-cold bytes are this many times its cold ones.
const BAD_BARGAIN: f64 = 10.0;
/// The share of all the gain that may be given up to be rid of bad bargains.
const NEGLIGIBLE_GAIN: f64 = 0.005;

/// Not-cold bytes, and their accesses.
pub(crate) type Harm = [u128; 2];

/// The contexts that reach one set of calls.
#[derive(Clone, Debug)]
pub(crate) struct Demand {
    /// Distinct. With several, the data decides which call runs.
    pub calls: Vec<u32>,
    /// Each call that is cold wins an equal share of these.
    pub cold_bytes: u128,
    /// Any call that is cold may do all of this.
    pub harm: Harm,
}

/// By call, whether it is to be cold. `fixed` has the answer for those that cannot be changed.
/// Their harm is spent first, and if it exceeds the budget no more is added.
pub(crate) fn choose(demands: &[Demand], fixed: &[Option<bool>], budget: Harm) -> Vec<bool> {
    let mut items: Vec<Item> =
        (0..fixed.len()).map(|call| Item { call, ..Item::default() }).collect();
    let (mut room, mut harms) = (budget, Vec::new());
    for demand in demands {
        let is_spent = demand.calls.iter().any(|&call| fixed[call as usize] == Some(true));
        let costs = !is_spent && demand.harm != [0; 2];
        for &call in &demand.calls {
            let (item, share) = (&mut items[call as usize], 1.0 / demand.calls.len() as f64);
            item.gain += demand.cold_bytes as f64 * share;
            if costs {
                let of_budget =
                    |unit: usize| demand.harm[unit] as f64 / (budget[unit] as f64 + 1.0);
                item.weight += (of_budget(0) + of_budget(1)) * share;
                item.harms.push(harms.len());
            }
        }
        harms.extend(costs.then_some(demand.harm));
        if is_spent {
            room = [0, 1].map(|unit| room[unit].saturating_sub(demand.harm[unit]));
        }
    }
    let is_free = |item: &Item| item.gain > 0.0 && item.harms.is_empty();
    let mut cold: Vec<_> = items.iter().map(|it| fixed[it.call].unwrap_or(is_free(it))).collect();
    let empty =
        Sack { harms: &harms, is_spent: vec![false; harms.len()], room, calls: vec![], gain: 0.0 };
    items.retain(|it| {
        fixed[it.call].is_none() && it.gain > 0.0 && !is_free(it) && empty.room_after(it).is_some()
    });
    best_sack(&empty, items).calls.into_iter().for_each(|call| cold[call] = true);
    cold
}

/// Gives back cold calls that harm far more than they win, as long as that loses next to nothing.
/// A budget is a limit, and what is left of it covers hosts that differ from the profiled ones.
pub(crate) fn drop_bad_bargains(demands: &[Demand], fixed: &[Option<bool>], cold: &mut [bool]) {
    let (mut gains, mut harms) = (vec![0.0; cold.len()], vec![0.0; cold.len()]);
    for demand in demands {
        for call in demand.calls.iter().map(|&call| call as usize).filter(|&call| cold[call]) {
            gains[call] += demand.cold_bytes as f64 / demand.calls.len() as f64;
            harms[call] += demand.harm[0] as f64 / demand.calls.len() as f64;
        }
    }
    let is_bad = |&call: &usize| fixed[call].is_none() && harms[call] > BAD_BARGAIN * gains[call];
    let mut bad: Vec<_> = (0..cold.len()).filter(is_bad).collect();
    bad.sort_by(|&a, &b| (gains[a] / harms[a]).total_cmp(&(gains[b] / harms[b])));
    let mut spare = NEGLIGIBLE_GAIN * gains.iter().sum::<f64>();
    for call in bad {
        if gains[call] <= spare {
            (cold[call], spare) = (false, spare - gains[call]);
        }
    }
}

fn best_sack<'a>(empty: &Sack<'a>, mut items: Vec<Item>) -> Sack<'a> {
    items.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let mut small = items.split_off(items.len().min(ENUMERATED_CALLS));
    small.sort_by(|a, b| (b.gain / b.weight).total_cmp(&(a.gain / a.weight)));
    let filled = (0..1u32 << items.len()).into_par_iter().filter_map(|subset| {
        let mut sack = empty.clone();
        let mut large = items.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
        large.all(|(_, item)| sack.add(item)).then_some(())?;
        small.iter().for_each(|item| _ = sack.add(item));
        Some((sack, subset))
    });
    let rank = |(sack, subset): &(Sack, u32)| (sack.gain.to_bits(), sack.room, *subset);
    filled.max_by_key(rank).expect("the empty subset fits").0
}

#[derive(Default)]
struct Item {
    call: usize,
    gain: f64,
    /// Its share of the budget, by which the greedy fill orders calls.
    weight: f64,
    /// Places in [`Sack::harms`].
    harms: Vec<usize>,
}

#[derive(Clone)]
struct Sack<'a> {
    harms: &'a [Harm],
    is_spent: Vec<bool>,
    room: Harm,
    calls: Vec<usize>,
    gain: f64,
}

impl Sack<'_> {
    fn room_after(&self, item: &Item) -> Option<Harm> {
        let mut new = item.harms.iter().filter(|&&at| !self.is_spent[at]).map(|&at| self.harms[at]);
        new.try_fold(self.room, |room, harm| {
            Some([room[0].checked_sub(harm[0])?, room[1].checked_sub(harm[1])?])
        })
    }

    fn add(&mut self, item: &Item) -> bool {
        let Some(room) = self.room_after(item) else { return false };
        item.harms.iter().for_each(|&at| self.is_spent[at] = true);
        self.calls.push(item.call);
        (self.room, self.gain) = (room, self.gain + item.gain);
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::*;

    const CALLS: u32 = 7;

    /// Gains are in sixths of a byte, which makes every share a whole number.
    fn gain_and_harm(demands: &[Demand], is_cold: impl Fn(u32) -> bool) -> (u128, Harm) {
        demands.iter().fold((0, [0; 2]), |(gain, harm), demand| {
            let cold = demand.calls.iter().filter(|&&call| is_cold(call)).count() as u128;
            let gain = gain + 6 * demand.cold_bytes * cold / demand.calls.len() as u128;
            (gain, [0, 1].map(|unit| harm[unit] + demand.harm[unit] * cold.min(1)))
        })
    }

    fn demand() -> impl Strategy<Value = Demand> {
        (btree_set(0..CALLS, 1..=3), 0..100u128, [0..40u128, 0..40u128]).prop_map(
            |(calls, cold_bytes, harm)| Demand { calls: Vec::from_iter(calls), cold_bytes, harm },
        )
    }

    proptest! {
        #[test]
        fn few_calls_get_the_best_choice(demands in vec(demand(), 0..9), budget in [0..150u128, 0..150u128]) {
            let fits = |harm: Harm| harm[0] <= budget[0] && harm[1] <= budget[1];
            let all = (0..1u32 << CALLS).map(|set| gain_and_harm(&demands, |call| set >> call & 1 == 1));
            let best = all.filter(|&(_, harm)| fits(harm)).map(|(gain, _)| gain).max();
            let cold = choose(&demands, &[None; CALLS as usize], budget);
            let (gain, harm) = gain_and_harm(&demands, |call| cold[call as usize]);
            prop_assert!(fits(harm));
            prop_assert_eq!(Some(gain), best);
        }
    }

    #[test]
    fn a_bad_bargain_is_given_back_only_if_it_wins_next_to_nothing() {
        let demand =
            |call, cold_bytes, bytes| Demand { calls: vec![call], cold_bytes, harm: [bytes, 0] };
        let demands =
            [demand(0, 10_000, 0), demand(1, 40, 900), demand(2, 40, 500), demand(3, 1, 5)];
        let mut cold = [true; 4];
        drop_bad_bargains(&demands, &[None; 4], &mut cold);
        assert_eq!(cold, [true, false, true, true]);
    }

    #[test]
    fn a_call_that_must_stay_cold_spends_the_budget_first() {
        let demand =
            |call, cold_bytes, bytes| Demand { calls: vec![call], cold_bytes, harm: [bytes, 0] };
        let demands = [demand(0, 0, 8), demand(1, 100, 3), demand(2, 10, 2), demand(3, 1, 0)];
        let fixed = [Some(true), None, None, None];
        assert_eq!(choose(&demands, &fixed, [10, 0]), [true, false, true, true]);
        assert_eq!(choose(&demands, &fixed, [5, 0]), [true, false, false, true]);
    }
}
