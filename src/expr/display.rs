//! How expressions appear in plans and errors: infix, with the names of columns.

use std::fmt;

use hashbrown::HashMap;

use super::node::Op;
use super::{ArithmeticOp, Expr};
use crate::data::Field;

/// A larger expression shows only its top levels, so that the text stays short however large it is.
const LARGEST_IN_FULL: usize = 200;
const LEVELS_OF_A_LARGE_ONE: usize = 3;
const LISTED_VALUES: usize = 10;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Cast,
    Atom,
}

impl Expr {
    /// The same expression, with each column named by its position and its present name.
    pub fn renamed(&self, name_of: &dyn Fn(usize, &str) -> String) -> Self {
        let mut columns = HashMap::new();
        self.for_each_read(&mut |index, column| {
            let field = column.field();
            columns.insert(index, Self::column(index, &Field { name: name_of(index, &field.name).into(), ..field }));
        });
        self.substitute(&|index| columns[&index].clone())
    }

    fn binding(&self) -> Binding {
        match self.op() {
            Op::Or => Binding::Or,
            Op::And => Binding::And,
            Op::Not => Binding::Not,
            Op::Compare(_) => Binding::Comparison,
            Op::Arithmetic(ArithmeticOp::Add | ArithmeticOp::Subtract) => Binding::Sum,
            Op::Arithmetic(_) => Binding::Product,
            Op::Cast => Binding::Cast,
            Op::PerRow => self.args()[0].binding(),
            _ => Binding::Atom,
        }
    }

    fn write(&self, depth: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.size() > LARGEST_IN_FULL && depth >= LEVELS_OF_A_LARGE_ONE {
            return f.write_str("..");
        }
        let bare = |index: usize| fmt::from_fn(move |f| self.args()[index].write(depth + 1, f));
        let operand = |index: usize| {
            let (inner, outer) = (self.args()[index].binding(), self.binding());
            let chains = index == 0 && outer != Binding::Comparison;
            let needs_brackets = inner < outer || (inner == outer && !chains);
            fmt::from_fn(
                move |f| if needs_brackets { write!(f, "({})", bare(index)) } else { write!(f, "{}", bare(index)) },
            )
        };
        match self.op() {
            Op::Column { name, .. } => f.write_str(&name.0),
            Op::Literal { value, .. } => write!(f, "{}", value.display(self.ty())),
            Op::Cast => write!(f, "{} as {}", operand(0), self.ty()),
            Op::Arithmetic(op) => write!(f, "{} {op} {}", operand(0), operand(1)),
            Op::Compare(op) => write!(f, "{} {op} {}", operand(0), operand(1)),
            Op::And => write!(f, "{} and {}", operand(0), operand(1)),
            Op::Or => write!(f, "{} or {}", operand(0), operand(1)),
            Op::Not => write!(f, "not {}", operand(0)),
            Op::IsNull => write!(f, "{}.is_none()", operand(0)),
            Op::UnwrapOr => write!(f, "{}.unwrap_or({})", operand(0), bare(1)),
            Op::Expect(_) => write!(f, "{}.expect(..)", operand(0)),
            Op::Unwrap => write!(f, "{}.unwrap()", operand(0)),
            Op::Lenient => write!(f, "({} or it fails)", bare(0)),
            Op::OrOnFailure => write!(f, "{}", operand(0)),
            Op::If => write!(f, "when({}, {}).otherwise({})", bare(0), bare(1), bare(2)),
            Op::IsIn { values, .. } => {
                let listed =
                    values.iter().take(LISTED_VALUES).map(|value| value.display(self.args()[0].ty()).to_string());
                let more = (values.len() > LISTED_VALUES).then(|| format!("and {} more", values.len() - LISTED_VALUES));
                write!(f, "{}.is_in([{}])", operand(0), listed.chain(more).collect::<Vec<_>>().join(", "))
            }
            Op::Method(method) => {
                let others = (1..self.args().len()).map(|index| bare(index).to_string());
                let constants = Some(method.constants.clone()).filter(|constants| !constants.is_empty());
                write!(f, "{}.{}({})", operand(0), method.name, others.chain(constants).collect::<Vec<_>>().join(", "))
            }
            Op::Lambda(lambda) => write!(f, "{}.{lambda}", operand(0)),
            Op::PerRow => self.args()[0].write(depth, f),
            Op::Bundle => {
                write!(
                    f,
                    "({})",
                    (0..self.args().len()).map(|index| bare(index).to_string()).collect::<Vec<_>>().join(", ")
                )
            }
            Op::Call { function, output } => {
                write!(f, "{}(", function.0.name())?;
                for index in 0..self.args().len() {
                    write!(f, "{}{}", if index > 0 { ", " } else { "" }, bare(index))?;
                }
                match function.0.outputs() {
                    [_] => f.write_str(")"),
                    outputs => write!(f, ").{}", outputs[*output].name),
                }
            }
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::stack::grow(|| self.write(0, f))
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}: {}", self.ty())
    }
}
