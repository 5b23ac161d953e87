//! The order and the places in which a job's operators are shown. A shared set goes below its first user.

use crate::execute::OperatorMetrics;

#[derive(Clone, Copy)]
pub struct Visit {
    pub operator: usize,
    pub depth: usize,
    pub consumer: Option<usize>,
}

/// Each operator once, before its inputs.
pub fn visits(operators: &[OperatorMetrics]) -> Vec<Visit> {
    let mut is_input = vec![false; operators.len()];
    operators.iter().flat_map(|operator| &operator.inputs).for_each(|&input| is_input[input] = true);
    let roots = (0..operators.len()).rev().filter(|&operator| !is_input[operator]);
    let mut unvisited: Vec<_> = roots.map(|operator| Visit { operator, depth: 0, consumer: None }).collect();

    let (mut visits, mut is_visited) = (Vec::new(), vec![false; operators.len()]);
    while let Some(visit @ Visit { operator, depth, .. }) = unvisited.pop() {
        if !std::mem::replace(&mut is_visited[operator], true) {
            visits.push(visit);
            let below = |&input| Visit { operator: input, depth: depth + 1, consumer: Some(operator) };
            unvisited.extend(operators[operator].inputs.iter().rev().map(below));
        }
    }
    visits
}

/// Where an operator is in a grid.
#[derive(Clone, Copy, Default)]
pub struct GridCell {
    pub row: usize,
    pub column: usize,
    /// The operator that it hangs below.
    pub consumer: Option<usize>,
}

/// By operator. Each takes the first free column that is not left of its consumer, so no edges of the tree cross.
pub fn places(operators: &[OperatorMetrics]) -> Vec<GridCell> {
    let (mut places, mut first_free) = (vec![GridCell::default(); operators.len()], vec![0; operators.len()]);
    for Visit { operator, depth, consumer } in visits(operators) {
        let column = first_free[depth].max(consumer.map_or(0, |consumer| places[consumer].column));
        places[operator] = GridCell { row: depth, column, consumer };
        first_free[depth] = column + 1;
    }
    places
}
