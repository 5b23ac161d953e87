//! Walks a store's directories with few requests: one listing for a whole tree where that is wanted, else one a level.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use super::{Entries, Store};

pub struct Listing {
    store: Arc<dyn Store>,
    known: HashMap<String, Entries>,
    /// The directories of which all that is below is known.
    trees: Vec<String>,
}

impl Listing {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, known: HashMap::new(), trees: Vec::new() }
    }

    /// `url` ends in `/`.
    pub fn entries(&mut self, url: &str, wants_all_below: bool) -> io::Result<Entries> {
        let is_in_tree = self.trees.iter().any(|tree| url.starts_with(tree));
        // A real directory that the walk would pass over may be one that we cannot read.
        if !is_in_tree && wants_all_below && !self.store.has_directories() {
            self.list_tree(url)?;
        } else if !is_in_tree && !self.known.contains_key(url) {
            self.known.insert(url.to_owned(), self.store.entries(url)?);
        }
        Ok(self.known.get(url).cloned().unwrap_or_default())
    }

    fn list_tree(&mut self, url: &str) -> io::Result<()> {
        let mut tree = HashMap::from([(url.to_owned(), Entries::default())]);
        for (path, handle) in self.store.files_below(url)? {
            let (directories, name) = path.rsplit_once('/').unwrap_or(("", &path));
            let mut directory = url.to_owned();
            for part in directories.split_terminator('/') {
                let inner = format!("{directory}{part}/");
                if !tree.contains_key(&inner) {
                    tree.entry(directory).or_default().directories.push(part.to_owned());
                    tree.insert(inner.clone(), Entries::default());
                }
                directory = inner;
            }
            tree.entry(directory).or_default().files.push((name.to_owned(), handle));
        }
        // Consoles and Hadoop mark a directory with an empty object, whose final slash the listing has dropped.
        let directories: std::collections::HashSet<_> = tree.keys().cloned().collect();
        for (directory, entries) in &mut tree {
            entries.files.retain(|(name, handle)| {
                handle.version.len > 0 || !directories.contains(&format!("{directory}{name}/"))
            });
        }
        self.known.extend(tree);
        self.trees.push(url.to_owned());
        Ok(())
    }
}
