//! Reads Flink's notation for the fields that a row closure copies unchanged.

use super::DataSet;
use crate::data::Shape;
use crate::error::{Error, Result};
use crate::operators::closure::Forwarded;
use crate::plan::{ClosureOp, Op};

impl<T> DataSet<T> {
    /// Declares the fields that the row closure before this call copies unchanged to every row that it makes.
    ///
    /// The planner then knows that a partitioning or an order on them still holds, and does not make it again. A false
    /// claim would give wrong results, so it is tested on every row, in every build, and fails the job.
    ///
    /// `fields` are separated by `;`. Each is `from->to`, or just one path if both are the same. A path is `*` for the whole
    /// row, or steps separated by `.`, each a field's name or a position such as `f0`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sorted = Environment::new().from_elements([(2, 0.5), (1, 1.5)]).sort_by(|row| row.0);
    /// let swapped = sorted.map(|(id, x): (i32, f64)| (x.sqrt(), id)).with_forwarded_fields("f0->f1");
    /// assert!(!swapped.sort_by(|row| row.1).explain()?.contains("Sort by _1"));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn with_forwarded_fields(&self, fields: &str) -> Self {
        self.forward(None, fields)
    }

    /// [`with_forwarded_fields`](Self::with_forwarded_fields) from the first input of a `co_group`, or the first of a pair.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let pairs = env.from_elements([(7, 2)]).cross(&env.from_elements([10]));
    /// let scaled = pairs.map(|((id, n), factor)| (id, n * factor)).with_forwarded_fields_first("f0");
    /// assert_eq!(scaled.collect()?, [(7, 20)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn with_forwarded_fields_first(&self, fields: &str) -> Self {
        self.forward(Some(0), fields)
    }

    /// [`with_forwarded_fields`](Self::with_forwarded_fields) from the second input of a `co_group`, or the second of a pair.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let pairs = env.from_elements([10]).cross(&env.from_elements([(7, 2)]));
    /// let scaled = pairs.map(|(factor, (id, n))| (id, n * factor)).with_forwarded_fields_second("f0");
    /// assert_eq!(scaled.collect()?, [(7, 20)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn with_forwarded_fields_second(&self, fields: &str) -> Self {
        self.forward(Some(1), fields)
    }

    fn forward(&self, input: Option<usize>, fields: &str) -> Self {
        self.edit_operator(|plan| {
            let Op::Closure(closure) = &plan.op else {
                return Err(Error::plan(format!("forwarded fields are declared for `{plan}`"))
                    .with_help("remove the call: the planner already knows what this operator keeps"));
            };
            let mut closure = closure.clone();
            for claim in fields.split(';').map(str::trim).filter(|claim| !claim.is_empty()) {
                let forwarded = read_claim(&closure, input, claim)
                    .map_err(|error| error.at(format_args!("the forwarded field `{claim}`")))?;
                closure.forwarded.extend(forwarded);
            }
            Ok(plan.with_op(Op::Closure(closure)))
        })
    }
}

/// A part of a record: its first leaf, and its shape.
type FieldShape<'a> = (usize, &'a Shape);

fn read_claim(closure: &ClosureOp, input: Option<usize>, claim: &str) -> Result<Vec<Forwarded>> {
    let (side, given) = match (&closure.given[..], input) {
        ([only], None) => (0, (0, only)),
        ([Shape::Tuple(pair)], Some(item)) if pair.len() == 2 => {
            (0, (pair[..item].iter().map(Shape::leaf_count).sum(), &pair[item]))
        }
        ([_, _], Some(side)) => (side, (0, &closure.given[side])),
        (_, None) => {
            return Err(
                Error::plan("the closure has two inputs").with_help("use `with_forwarded_fields_first` or `_second`")
            );
        }
        (_, Some(_)) => return Err(Error::plan("the closure takes no pair").with_help("use `with_forwarded_fields`")),
    };
    let (from, to) = claim.split_once("->").unwrap_or((claim, claim));
    let ((from, given), (to, made)) = (follow(given, from)?, follow((0, &closure.made), to)?);
    let types = |shape: &Shape| shape.leaves().into_iter().map(|field| field.ty).collect::<Vec<_>>();
    if types(given) != types(made) {
        let [given, made] = [given, made].map(|shape| crate::plan::list(types(shape)));
        return Err(Error::plan(format!("it comes as {given} and leaves as {made}"))
            .with_help("only a field that keeps its type is forwarded"));
    }
    Ok((0..made.leaf_count())
        .map(|leaf| Forwarded { side, from: from + leaf, to: to + leaf, claim: claim.into() })
        .collect())
}

fn follow<'a>(start: FieldShape<'a>, path: &str) -> Result<FieldShape<'a>> {
    path.split('.').map(str::trim).filter(|step| *step != "*").try_fold(start, |(first, shape), step| {
        let parts: Vec<(&str, &Shape)> = match shape {
            Shape::Tuple(items) => items.iter().map(|item| ("", item)).collect(),
            Shape::Struct { members, .. } => members.iter().map(|member| (&*member.name, &member.shape)).collect(),
            _ => Vec::new(),
        };
        let by_name = parts.iter().position(|(name, _)| *name == step && !step.is_empty());
        let position = by_name
            .or_else(|| step.strip_prefix('f').unwrap_or(step).parse().ok())
            .filter(|&position| position < parts.len());
        let position = position.ok_or_else(|| {
            Error::plan(format!("there is no field `{step}` among the {} there", parts.len()))
                .with_help("write a field's name, or its position from `f0` on")
        })?;
        Ok((first + parts[..position].iter().map(|(_, part)| part.leaf_count()).sum::<usize>(), parts[position].1))
    })
}
