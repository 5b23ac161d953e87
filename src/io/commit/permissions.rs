//! What replaces a file or a directory may be read by nobody who could not read that.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

#[cfg(unix)]
pub fn copy(old: &Metadata, new: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let has_group = new.metadata()?.gid() == old.gid() || chown(new, None, Some(old.gid())).is_ok();
    // Only the superuser may give a file away, and its jobs should not take one from its owner.
    let _ = chown(new, Some(old.uid()), None);
    // Another group gets no more than everybody had.
    let mode = if has_group { old.mode() } else { old.mode() & (!0o070 | (old.mode() & 0o007) << 3) };
    fs::set_permissions(new, PermissionsExt::from_mode(mode & 0o7777))
}

#[cfg(not(unix))]
pub fn copy(old: &Metadata, new: &Path) -> io::Result<()> {
    fs::set_permissions(new, old.permissions())
}

/// Gives what was drafted elsewhere the group that it would have got in `parent`.
pub fn inherit_group(parent: &Path, new: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        const SET_GROUP: u32 = 0o2000;
        if let (Ok(parent), Ok(own)) = (parent.metadata(), new.metadata())
            && parent.mode() & SET_GROUP != 0
            && chown(new, None, Some(parent.gid())).is_ok()
            && own.is_dir()
        {
            let _ = fs::set_permissions(new, PermissionsExt::from_mode(own.mode() | SET_GROUP));
        }
    }
}

pub fn make_private(directory: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = directory.metadata()?.permissions().mode();
        fs::set_permissions(directory, PermissionsExt::from_mode(mode & !0o077))?;
    }
    Ok(())
}
