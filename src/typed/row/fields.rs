//! The fields that any record has as a `Row`, which are the columns of a file of it.

use crate::data::{ColumnType, Member, RowShapes, Shape, Storage};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::io::{find_name, no_columns, recast};
use crate::kernels::elementwise::OnFailure;

/// What picks a field at run time: its name as a string, or its position from 0 as a `usize`. Only arrowset implements it.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot pick a field", label = "expected a name or a `usize`")]
pub trait FieldKey: Sealed {}

impl FieldKey for usize {}
impl FieldKey for str {}
impl FieldKey for String {}
impl<K: FieldKey + ?Sized> FieldKey for &K {}

pub trait Sealed {
    fn position_among(&self, names: &[&str]) -> Result<usize>;

    /// `None` for a position.
    fn name(&self) -> Option<&str>;
}

impl Sealed for usize {
    fn position_among(&self, names: &[&str]) -> Result<usize> {
        (*self < names.len()).then_some(*self).ok_or_else(|| {
            Error::new(ErrorKind::Schema, format!("expected a position below {}, found {self}", names.len()))
                .with_help("fields count from 0, and `schema` lists them")
        })
    }

    fn name(&self) -> Option<&str> {
        None
    }
}

impl Sealed for str {
    fn position_among(&self, names: &[&str]) -> Result<usize> {
        let missing = || no_columns(&[self.to_owned()], names).with_help("use one of those names, or a position");
        find_name(self, names).map_err(|error| error.with_help("pick it by its position"))?.ok_or_else(missing)
    }

    fn name(&self) -> Option<&str> {
        Some(self)
    }
}

impl Sealed for String {
    fn position_among(&self, names: &[&str]) -> Result<usize> {
        self.as_str().position_among(names)
    }

    fn name(&self) -> Option<&str> {
        Some(self)
    }
}

impl<K: Sealed + ?Sized> Sealed for &K {
    fn position_among(&self, names: &[&str]) -> Result<usize> {
        K::position_among(self, names)
    }

    fn name(&self) -> Option<&str> {
        K::name(self)
    }
}

/// Members, each with something for every one of its leaves.
pub struct Fields<L>(pub Vec<(Member, Vec<L>)>);

impl<L: Clone> Fields<L> {
    pub fn of(shape: &Shape, leaves: impl IntoIterator<Item = L>) -> Self {
        let mut fields = Self(Vec::new());
        fields.add(shape, Name::Position(String::new()), None, &mut leaves.into_iter());
        fields
    }

    /// A record as one field, which is a group if it has several values.
    pub fn named(name: String, shape: &Shape, leaves: impl IntoIterator<Item = L>) -> Self {
        let mut fields = Self(Vec::new());
        fields.add(shape, Name::Field(name), None, &mut leaves.into_iter());
        fields
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|(member, _)| &*member.name).collect()
    }

    /// The position of a field that lies in no group.
    pub fn position(&self, key: &dyn FieldKey) -> Result<usize> {
        let (position, _) = self.find(key)?;
        (position < self.0.len()).then_some(position).ok_or_else(|| {
            Error::new(ErrorKind::Schema, format!("`{}` lies inside a group", key.name().unwrap_or_default()))
                .with_help("pick the fields to keep with `fields`, which takes such names")
        })
    }

    /// A field at any depth, under the name that `schema` shows.
    pub fn pick(&self, key: &dyn FieldKey) -> Result<(Member, Vec<L>)> {
        let (position, mut nested) = self.find(key)?;
        Ok(self.0.get(position).cloned().unwrap_or_else(|| nested.0.swap_remove(position - self.0.len())))
    }

    /// A position among these fields, and then among those inside their groups. An exact name comes before a loose one.
    fn find(&self, key: &dyn FieldKey) -> Result<(usize, Self)> {
        let mut names = self.names();
        let Some(name) = key.name().filter(|name| !names.contains(name)) else {
            return Ok((key.position_among(&names)?, Self(Vec::new())));
        };
        let nested = self.nested();
        let loose = key.position_among(&names).ok().filter(|_| !nested.names().contains(&name));
        names.extend(nested.names());
        Ok((loose.map_or_else(|| key.position_among(&names), Ok)?, nested))
    }

    fn nested(&self) -> Self {
        let mut all = Vec::new();
        for (group, leaves) in self.0.iter().filter(|(member, _)| member.shape.is_struct()) {
            let mut inner = Self::of(&group.shape, leaves.iter().cloned());
            for (member, _) in &mut inner.0 {
                member.name = format!("{}.{}", group.name, member.name).into();
                member.storage = member.storage.within(&group.storage);
            }
            let deeper = inner.nested();
            all.extend(inner.0.into_iter().chain(deeper.0));
        }
        Self(all)
    }

    pub fn unzip(self) -> (Vec<Member>, Vec<L>) {
        let (members, leaves): (_, Vec<_>) = self.0.into_iter().unzip();
        (members, leaves.concat())
    }

    /// `presence` is that of an `Option` around `shape` that has no field of its own.
    fn add(&mut self, shape: &Shape, name: Name, presence: Option<L>, leaves: &mut dyn Iterator<Item = L>) {
        match (shape, name) {
            (Shape::Tuple(items), name) if items.len() == 1 => self.add(&items[0], name, presence, leaves),
            (Shape::Optional(inner), name) if inner.needs_presence() => self.add(inner, name, leaves.next(), leaves),
            (Shape::Leaf(_) | Shape::Optional(_), Name::Position(position)) if position.is_empty() => {
                self.add(shape, Name::Field("_0".to_owned()), presence, leaves);
            }
            (Shape::Leaf(_) | Shape::Optional(_), Name::Field(name) | Name::Position(name)) => {
                let member = Member::new(name, shape.clone().optional_if(presence.is_some()));
                self.0.push((member, leaves.next().into_iter().collect()));
            }
            (Shape::Tuple(items), name @ Name::Field(_)) => {
                self.add(&Shape::row(Member::numbered(items)), name, presence, leaves);
            }
            (group, Name::Field(name)) => {
                let (members, inside) = Self::of(group, leaves).unzip();
                let member = Member::new(name, Shape::row(members).optional_if(presence.is_some()));
                self.0.push((member, presence.into_iter().chain(inside).collect()));
            }
            (Shape::Tuple(items), Name::Position(prefix)) => {
                for (position, item) in items.iter().enumerate() {
                    self.add(item, Name::Position(format!("{prefix}_{position}")), presence.clone(), leaves);
                }
            }
            (Shape::Struct { members, .. }, Name::Position(_)) => {
                for member in members {
                    let is_flat = member.is_flattened();
                    let name =
                        if is_flat { Name::Position(String::new()) } else { Name::Field(member.name.to_string()) };
                    let first = self.0.len();
                    self.add(&member.shape, name, presence.clone(), leaves);
                    self.0[first..].iter_mut().for_each(|(own, _)| own.storage = own.storage.within(&member.storage));
                }
            }
        }
    }
}

enum Name {
    Field(String),
    /// A struct or tuple with this name is flattened.
    Position(String),
}

impl Fields<Expr> {
    /// As [`of`](Self::of). An item of a tuple, which would be `_0`, is named after the field that its `source` copies.
    pub fn named_after(shape: &Shape, sources: &[Expr], leaves: impl IntoIterator<Item = Expr>) -> Self {
        let is_position =
            |name: &str| name.starts_with('_') && name[1..].split('_').all(|part| part.parse::<usize>().is_ok());
        let (mut fields, sources) = (Self::of(shape, leaves), Self::of(shape, sources.iter().cloned()));
        for ((member, _), (_, source)) in
            fields.0.iter_mut().zip(sources.0).filter(|((own, _), _)| is_position(&own.name))
        {
            if let [source] = &source[..]
                && source.as_column().is_some()
            {
                let path = source.to_string();
                let name = Vec::from_iter(path.split('.').skip_while(|part| is_position(part))).join(".");
                member.name = if name.is_empty() || name == "value" { member.name.clone() } else { name.into() };
            }
        }
        fields
    }

    /// The shape and the leaves of a row of these fields.
    pub fn into_row(self) -> Result<(Shape, Vec<Expr>)> {
        let mut names = self.names();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::plan(format!("two fields of a `Row` would be named `{}`", pair[0]))
                .with_help("first change one of them with `rename_field`, or drop it with `without_fields`"));
        }
        if names.is_empty() {
            return Err(Error::plan("a `Row` would have no field").with_help("keep at least one"));
        }
        let (members, leaves) = self.unzip();
        Ok((Shape::row(members), leaves))
    }

    /// How to store a new field: as the one that it copies, or else with the nanoseconds and zone of those it comes from.
    pub fn storage_for(&self, leaves: &[Expr]) -> Storage {
        let (nested, used) = (self.nested(), Expr::columns_of(leaves));
        let all = || self.0.iter().chain(&nested.0);
        if let Some((same, _)) = all().find(|(_, own)| own == leaves) {
            return same.storage.clone();
        }
        let sources = || all().filter(|(_, own)| Expr::columns_of(own).iter().any(|column| used.contains(column)));
        Storage {
            unit: sources()
                .find(|(member, _)| member.storage.has_nanoseconds())
                .and_then(|(member, _)| member.storage.unit),
            zone: sources().find_map(|(member, _)| member.storage.zone.clone()),
            ..Storage::default()
        }
    }

    /// The leaves of a record that takes its fields from these.
    pub fn into_record(self, wanted: &Shape) -> Result<Vec<Expr>> {
        let (members, leaves) = self.unzip();
        recast(&members, leaves, wanted)
    }

    /// One field converted to a type that is a single column.
    pub fn into_cast(self, key: &dyn FieldKey, wanted: Shape, on_failure: OnFailure) -> Result<Expr> {
        let ((member, leaves), ty) = (self.pick(key)?, wanted.leaves().remove(0).ty);
        if !member.shape.is_single_value() || matches!(ty, ColumnType::List(_)) {
            return Ok(self.into_value(key, wanted)?.1.remove(0));
        }
        let value = leaves[0].convert(&ty, on_failure)?;
        let null = format!("column `{}` has a null, so ask for an `Option<{ty}>`", member.name);
        Ok(if wanted.is_optional() || !value.nullable() { value } else { value.expect(&null) })
    }

    /// One field as a value of a Rust type. Any `Row` in that type is the group that the field is.
    pub fn into_value(self, key: &dyn FieldKey, wanted: Shape) -> Result<(Shape, Vec<Expr>)> {
        let (member, leaves) = self.pick(key)?;
        let wanted = RowShapes::of(&member.shape).fill(wanted);
        if wanted.is_open() {
            return Err(Error::new(
                ErrorKind::Schema,
                format!("column `{}`: expected {wanted}, found {}", member.name, member.shape),
            )
            .with_help("a `Row` stands for a group of columns, and inside a list a struct does"));
        }
        if wanted == member.shape {
            return Ok((wanted, leaves));
        }
        let holder = Shape::Struct { name: "field", members: vec![Member::new(member.name.clone(), wanted.clone())] };
        Ok((wanted, recast(&[member], leaves, &holder)?))
    }
}
