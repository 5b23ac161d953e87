//! Keeps printed values from being taken for commands in a shell or a notebook.

use std::borrow::Cow;

/// evcxr obeys such words wherever a program prints them. Elsewhere the text stays as it is.
pub fn without_commands(text: &str) -> Cow<'_, str> {
    if std::env::var_os("EVCXR_IS_RUNTIME").is_some() { text.replace("EVCXR_", r"EVCXR\_").into() } else { text.into() }
}
