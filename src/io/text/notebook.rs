//! Keeps printed values from being taken for commands in a shell or a notebook.

/// evcxr obeys such words wherever a program prints them.
pub fn without_commands(text: &str) -> String {
    text.replace("EVCXR_", r"EVCXR\_")
}

pub fn is_under_evcxr() -> bool {
    std::env::var_os("EVCXR_IS_RUNTIME").is_some()
}
