//! An array from keys to groups, for keys that are small integers or dictionary codes.
//!
//! It only remembers what the hash table answered. So when a key leaves the range seen so far, or a new dictionary
//! arrives, it is simply cleared.

use std::sync::Arc;

use arrow::array::ArrayRef;

use crate::data::{Column, ColumnType, Field, PoolVec, Rows, values, with_native};
use crate::kernels::gather::{flatten, gather_values};
use crate::kernels::word::{KeyWord, fill_nulls, words};

const UNKNOWN: u32 = u32::MAX;
const MAX_CELLS: u64 = 1 << 20;
/// Clearing is paid for by the rows seen, so a cache that never helps costs little.
const CELLS_PER_ROW: u64 = 16;

pub(super) struct DirectCache {
    fields: Vec<Field>,
    /// One per key, or none while the cache is out of use.
    domains: Vec<Domain>,
    groups: PoolVec<u32>,
    /// The arrays behind the last keys that did not fit.
    offered: Vec<ArrayRef>,
    credit: u64,
    is_hopeless: bool,
}

/// The values of one key, numbered from 0.
#[derive(Clone)]
enum Domain {
    Range {
        least: u64,
        len: u64,
    },
    Dictionary(ArrayRef),
    /// It has the codes of an earlier key, as the columns do that a join takes from one table.
    Following {
        leader: usize,
        values: ArrayRef,
    },
}

impl DirectCache {
    pub fn new(fields: &[Field]) -> Self {
        Self {
            fields: fields.to_vec(),
            domains: Vec::new(),
            groups: PoolVec::new(),
            offered: Vec::new(),
            credit: 0,
            is_hopeless: false,
        }
    }

    /// The group of each row, asking `look_up` about the rest. `None` if these keys do not suit.
    pub fn assign(
        &mut self,
        keys: &[Column],
        look_up: &mut dyn FnMut(&[Column], usize) -> PoolVec<u32>,
    ) -> Option<PoolVec<u32>> {
        let has_codes = |(key, field): (&Column, &Field)| is_discrete(&field.ty) || !matches!(key, Column::Flat(_));
        if self.is_hopeless || !keys.iter().zip(&self.fields).all(has_codes) {
            return None;
        }
        self.credit += CELLS_PER_ROW * keys[0].len() as u64;
        let all = || keys.iter().zip(&self.fields);
        let keeps_codes = |key| all().any(|(other, field)| !is_discrete(&field.ty) && share_codes(key, other));
        let as_numbered = |(key, field): (_, &Field)| {
            if is_discrete(&field.ty) && !keeps_codes(key) { flatten(key).into() } else { key.clone() }
        };
        let keys: Vec<Column> = all().map(as_numbered).collect();
        let cells = self.cells(&keys).or_else(|| self.fit(&keys).and_then(|()| self.cells(&keys)))?;

        let mut groups = gather_values(&self.groups, &cells);
        if groups.contains(&UNKNOWN) {
            // One row speaks for each new cell.
            let mut unknown = PoolVec::new();
            for (row, &cell) in cells.iter().enumerate() {
                if groups[row] == UNKNOWN && std::mem::replace(&mut self.groups[cell as usize], 0) == UNKNOWN {
                    unknown.push(row as u32);
                }
            }
            let unknown: Rows = unknown.into_scalars();
            let answers = look_up(&keys.iter().map(|key| key.select(&unknown)).collect::<Vec<_>>(), unknown.len());
            unknown.iter().zip(&*answers).for_each(|(&row, &group)| self.groups[cells[row as usize] as usize] = group);
            groups = gather_values(&self.groups, &cells);
        }
        Some(groups)
    }

    /// The cell of each row, if all lie within the domains.
    fn cells(&self, keys: &[Column]) -> Option<PoolVec<u32>> {
        let mut cells: Option<PoolVec<u32>> = None;
        for ((domain, key), field) in self.domains.iter().zip(keys).zip(&self.fields) {
            if let Domain::Following { leader, values } = domain {
                (Arc::ptr_eq(values, key.source()) && share_codes(key, &keys[*leader])).then_some(())?;
                continue;
            }
            let mut codes = domain.codes(key)?;
            if let Some(earlier) = cells {
                let size = domain.size(field) as u32;
                codes.iter_mut().zip(&*earlier).for_each(|(code, earlier)| *code += earlier * size);
            }
            cells = Some(codes);
        }
        cells
    }

    /// Starts afresh with domains that hold `keys`, if that is affordable.
    fn fit(&mut self, keys: &[Column]) -> Option<()> {
        // The rows that a filter picked from one chunk look like codes too, but no later chunk shares their values.
        let offered = std::mem::replace(&mut self.offered, keys.iter().map(|key| key.source().clone()).collect());
        let repeats = |key: &Column| {
            2 * key.source().len() <= key.len() || offered.iter().any(|array| Arc::ptr_eq(array, key.source()))
        };
        if !keys.iter().all(|key| matches!(key, Column::Flat(_)) || repeats(key)) {
            return None;
        }
        let domain_of = |(index, key): (usize, &Column)| match key {
            Column::Flat(array) => Domain::covering(array, self.domains.get(index)),
            _ => match keys[..index].iter().position(|earlier| share_codes(key, earlier)) {
                Some(leader) => Domain::Following { leader, values: key.source().clone() },
                None => Domain::Dictionary(key.source().clone()),
            },
        };
        let domains: Vec<_> = keys.iter().enumerate().map(domain_of).collect();
        let product = |counts: fn(&Domain) -> bool| {
            let sizes = domains.iter().zip(&self.fields).filter(|(domain, _)| counts(domain));
            sizes.fold(1, |cells: u64, (domain, field)| cells.saturating_mul(domain.size(field)))
        };
        // Ranges only grow, but the next dictionary may be smaller.
        self.is_hopeless = product(|domain| matches!(domain, Domain::Range { .. })) > MAX_CELLS;
        let cells = product(|_| true);
        self.credit = self.credit.checked_sub(cells).filter(|_| cells <= MAX_CELLS)?;
        self.groups = PoolVec::filled(UNKNOWN, cells as usize);
        self.domains = domains;
        Some(())
    }
}

impl Domain {
    /// With a margin on top of an earlier range, so that keys which creep outwards clear the cache only a few times.
    fn covering(array: &ArrayRef, earlier: Option<&Self>) -> Self {
        let words = words(array);
        let valid = words.iter().enumerate().filter(|(row, _)| array.is_valid(*row));
        let bounds = valid.map(|(_, &word)| (word, word)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut least, mut greatest) = bounds.unwrap_or_default();
        if let Some(&Self::Range { least: old_least, len }) =
            earlier.filter(|old| !matches!(old, Self::Range { len: 0, .. }))
        {
            let old_greatest = old_least + (len - 1);
            least = if bounds.is_some() && least < old_least { least.saturating_sub(len / 2) } else { old_least };
            greatest = if greatest > old_greatest { greatest.saturating_add(len / 2) } else { old_greatest };
        } else if bounds.is_none() {
            return Self::Range { least, len: 0 };
        }
        Self::Range { least, len: (greatest - least).saturating_add(1) }
    }

    fn len(&self) -> u64 {
        match self {
            Self::Range { len, .. } => *len,
            Self::Dictionary(values) => values.len() as u64,
            Self::Following { .. } => 1,
        }
    }

    /// A null takes the code after the last.
    fn size(&self, field: &Field) -> u64 {
        self.len().saturating_add((field.nullable && !matches!(self, Self::Following { .. })).into())
    }

    fn codes(&self, key: &Column) -> Option<PoolVec<u32>> {
        let null_code = self.len() as u32;
        match (self, key) {
            (&Self::Range { least, len }, Column::Flat(array)) => {
                let code_of = |word: u64| word.wrapping_sub(least).min(len + 1) as u32;
                let mut codes = with_native!(array.data_type(),
                    T => PoolVec::from_exact(values::<T>(array).iter().map(|value| code_of(value.word()))),
                    _ => PoolVec::from_exact(words(array).iter().map(|&word| code_of(word)))
                );
                fill_nulls(&mut codes, array, null_code);
                let beyond = codes.iter().map(|&code| u32::from(code >= null_code)).sum::<u32>();
                (beyond as usize == array.null_count()).then_some(codes)
            }
            (Self::Dictionary(known), _) if !Arc::ptr_eq(known, key.source()) => None,
            (Self::Dictionary(_), Column::Constant { len, .. }) => Some(PoolVec::filled(0, *len)),
            (Self::Dictionary(_), Column::Indexed { rows, nulls, .. }) => {
                let mut codes = PoolVec::from_exact(rows.iter().copied());
                nulls.iter().for_each(|nulls| (!nulls.inner()).set_indices().for_each(|row| codes[row] = null_code));
                Some(codes)
            }
            _ => None,
        }
    }
}

fn share_codes(a: &Column, b: &Column) -> bool {
    let (Column::Indexed { rows: a, nulls: None, .. }, Column::Indexed { rows: b, nulls: None, .. }) = (a, b) else {
        return false;
    };
    a.ptr_eq(b)
}

pub(super) fn is_discrete(ty: &ColumnType) -> bool {
    ty.is_integer() || matches!(ty, ColumnType::Bool | ColumnType::Date | ColumnType::Char | ColumnType::Enum(_))
}
