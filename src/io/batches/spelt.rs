//! Strings in Arrow's several forms, and the values that files hold as strings or bytes though columns do not.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, FixedSizeBinaryArray, GenericStringArray, OffsetSizeTrait};
use arrow::datatypes::{DataType, Field};

use super::conversion::past_limit;
use crate::data::{
    ColumnType, Native, PoolVec, TextBuilder, parse_value, spelling_of, text_array, values, view_of, write_value,
};
use crate::error::{Error, ErrorKind, Result};

const UUID_EXTENSION: &str = "arrow.uuid";

/// Characters or variants as strings.
pub fn texts_of(codes: &dyn Array, ty: &ColumnType) -> ArrayRef {
    let (mut texts, mut text) = (TextBuilder::with_capacity(codes.len()), Vec::new());
    for &code in values::<u32>(codes) {
        text.clear();
        write_value(code.into(), ty, &mut text);
        texts.push(&String::from_utf8_lossy(&text));
    }
    texts.finish(codes.nulls().cloned())
}

/// Characters, variants or UUIDs from string views.
pub fn parsed<T: Native + TryFrom<i128>>(texts: &dyn Array, ty: &ColumnType) -> Result<ArrayRef> {
    let parse = |text: &str| {
        parse_value(text.as_bytes(), ty).and_then(|value| T::try_from(value).ok()).ok_or_else(|| {
            Error::new(ErrorKind::Data, format!("expected {ty}, found {:?}", format!("{text:.60}")))
                .with_help(spelling_of(ty).unwrap_or_default())
        })
    };
    let codes = texts.as_string_view().iter().map(|text| text.map_or(Ok(T::default()), parse));
    Ok(codes.collect::<Result<PoolVec<T>>>()?.into_array(texts.nulls().cloned()))
}

/// Older writers do not mark their strings as such.
pub fn binary_as_text(bytes: &dyn Array) -> Result<ArrayRef> {
    let views = arrow::compute::cast(bytes, &DataType::BinaryView).map_err(Error::internal)?;
    let texts = views.as_binary_view().clone().to_string_view().map_err(|_| {
        Error::new(ErrorKind::Data, "expected a string, found bytes that are not UTF-8")
            .with_help("declare the field as `Vec<u8>`")
    })?;
    Ok(Arc::new(texts))
}

pub fn labelled_as_uuid(field: Field) -> Field {
    field.with_metadata(HashMap::from([("ARROW:extension:name".to_owned(), UUID_EXTENSION.to_owned())]))
}

pub fn is_uuid(field: &Field) -> bool {
    field.extension_type_name() == Some(UUID_EXTENSION)
}

pub fn uuids_from_bytes(bytes: &dyn Array) -> ArrayRef {
    let (ids, _) = bytes.as_fixed_size_binary().value_data().as_chunks();
    PoolVec::from_exact(ids[..bytes.len()].iter().map(|&id| i128::from_be_bytes(id) ^ i128::MIN))
        .into_array(bytes.nulls().cloned())
}

pub fn uuids_as_bytes(ids: &dyn Array) -> ArrayRef {
    let bytes = PoolVec::from_exact(values::<i128>(ids).iter().map(|id| (id ^ i128::MIN).to_be()));
    Arc::new(FixedSizeBinaryArray::new(16, bytes.into_buffer(), ids.nulls().cloned()))
}

/// Views over the array's own bytes.
pub fn views<O: OffsetSizeTrait>(texts: &GenericStringArray<O>) -> Result<ArrayRef> {
    let offsets = texts.value_offsets();
    let (start, end) = (offsets[0].as_usize(), offsets[texts.len()].as_usize());
    if i32::try_from(end - start).is_err() {
        return copied_views(texts);
    }
    let bytes = texts.values().slice_with_length(start, end - start);
    let bounds = offsets.windows(2).map(|pair| (pair[0].as_usize() - start, (pair[1] - pair[0]).as_usize()));
    let views = PoolVec::from_exact(bounds.map(|(offset, len)| view_of(&bytes, offset, len)));
    // SAFETY: in a valid string array, the bytes between two neighbouring offsets are UTF-8, at null positions too.
    Ok(unsafe { text_array(views.into_scalars(), [bytes].into(), texts.nulls().cloned()) })
}

/// For more text than the offset of a view can reach.
fn copied_views<O: OffsetSizeTrait>(texts: &GenericStringArray<O>) -> Result<ArrayRef> {
    let mut builder = TextBuilder::with_capacity(texts.len());
    for text in texts.iter().map(Option::unwrap_or_default) {
        u32::try_from(text.len()).map_err(|_| past_limit("a string has 4 GiB or more"))?;
        builder.push(text);
    }
    Ok(builder.finish(texts.nulls().cloned()))
}
