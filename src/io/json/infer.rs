//! The columns of JSON files that no struct describes, from every value.

use super::file::JsonFile;
use super::rows::{Form, each_window, morsel_range};
use super::seen::Seen;
use super::{JsonReadOptions, faults};
use crate::data::Shape;
use crate::error::Result;
use crate::io::inference::{can_wait, check_width, infer_row, read_each};
use crate::io::paths::Listed;
use crate::io::{Layout, Paths, find_name, no_columns};
use crate::runtime::{Halt, Job};

pub fn infer(paths: &Paths, options: &JsonReadOptions, job: &Job) -> Result<Shape> {
    let layout = Layout::of(&Shape::row(Vec::new()));
    options.check(&layout)?;
    infer_row(paths, |listed| {
        let files =
            read_each(job, listed, |listed| Ok((listed, JsonFile::open(listed.file.clone(), &layout, options)?)))?;
        let morsels = files.iter().flat_map(|(listed, file)| {
            (0..file.morsel_count(job.sizes().morsel_bytes)).map(move |index| (*listed, file, index))
        });
        let mut all = Seen::default();
        // Keys keep the order of the files, and only so many findings wait for their turn.
        for round in Vec::from_iter(morsels).chunks(16 * job.threads()) {
            let seen = job.map(round.to_vec(), |(listed, file, index)| read(listed, file, index, options, job))?;
            seen.into_iter().for_each(|seen| all.merge(seen, 0));
            check_width(all.members.len())?;
        }
        options.text_columns.iter().try_for_each(|name| make_text(&mut all, name))?;
        let members = all.fields();
        check_width(members.iter().map(|member| member.shape.leaf_count()).sum()).map(|()| members)
    })
}

fn read(listed: &Listed, file: &JsonFile, index: usize, options: &JsonReadOptions, job: &Job) -> Result<Seen> {
    let (JsonFile { text, form, .. }, morsel_bytes) = (file, job.sizes().morsel_bytes);
    let (mut seen, stops) = (Seen::default(), !options.skip_invalid_rows);
    let starts = morsel_range(text, *form, index, morsel_bytes)?;
    let read = each_window(text, *form, starts, morsel_bytes, stops, &mut |rows| {
        // A line that is whole is valid or fails the job, so it need not be checked first. Taking it twice does no harm.
        let text = rows.window.bytes();
        let whole_lines = memchr::memrchr(b'\n', text).filter(|_| stops && *form == Form::Lines).unwrap_or(0);
        while let Some(row) = rows.next(|scanner| match scanner.at < whole_lines {
            true => seen.pass(scanner),
            false => scanner.value().map(drop),
        })? {
            match &text[row.span.clone()] {
                object @ [b'{', ..] if row.flaw.is_none() && row.span.start >= whole_lines => seen.add(object),
                [b'{', ..] => {}
                other if stops => return Err(faults::no_object(other).at(rows.place_of(row.span.start)).into()),
                _ => {}
            }
        }
        Ok(check_width(seen.members.len()).and_then(|()| job.check_stop())?)
    });
    match read {
        Err(Halt::Failed(error)) if !can_wait(&error, listed) => Err(error),
        _ => Ok(seen),
    }
}

/// `name` may lead into objects, as `user.born` does.
fn make_text(object: &mut Seen, name: &str) -> Result<()> {
    let keys = object.keys();
    let inside = |(position, key): (usize, &&str)| Some((position, name.strip_prefix(*key)?.strip_prefix('.')?));
    match (find_name(name, &keys)?, keys.iter().enumerate().find_map(inside)) {
        (Some(position), _) => object.members[position].1.is_text = true,
        (None, Some((position, rest))) => make_text(&mut object.members[position].1, rest)?,
        (None, None) => {
            return Err(no_columns(&[name.to_owned()], &keys).with_help("give `text_column` one of those names"));
        }
    }
    Ok(())
}
