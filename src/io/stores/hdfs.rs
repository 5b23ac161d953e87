//! HDFS. It is read as an object store, but written through its own client, which has renames and permissions.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use hdfs_native::file::FileWriter;
use hdfs_native::{Client, ClientBuilder, HdfsError, WriteOptions};
use hdfs_native_object_store::HdfsObjectStore;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use super::remote::{Remote, runtime, wait};
use super::{Entries, Store, Upload};
use crate::io::keys::is_partition;
use crate::io::stored_file::Handle;

/// The client's own 15 tries take three minutes, which suits a job that is under way but not a wrong address.
const FIRST_TRIES: (&str, &str) = ("dfs.client.failover.max.attempts", "3");
const BUFFER_BYTES: usize = 1 << 20;

/// Closing a file often waits half a second for the name node, so this many close while the next are written.
static CLOSING: Semaphore = Semaphore::const_new(64);

pub struct Hdfs {
    objects: Remote,
    client: Client,
    root_len: usize,
}

struct HdfsUpload {
    client: Client,
    root_len: usize,
    path: String,
    /// Until it is published.
    draft: Option<String>,
    /// Until it is finished, since each holds a connection.
    writer: Option<FileWriter>,
    closed: Option<JoinHandle<Result<(), HdfsError>>>,
    buffer: Vec<u8>,
    len: u64,
}

fn kept_kind(error: HdfsError) -> io::Error {
    let kind = match &error {
        HdfsError::AlreadyExists(_) => io::ErrorKind::AlreadyExists,
        HdfsError::FileNotFound(_) => io::ErrorKind::NotFound,
        HdfsError::IOError(cause) => return io::Error::new(cause.kind(), cause.to_string()),
        // Some messages go on with a stack trace of the server's.
        _ => return io::Error::other(format!("{error:?}").split("\\n").next().unwrap_or_default().to_owned()),
    };
    io::Error::new(kind, error)
}

impl Hdfs {
    pub fn connect(root: &str) -> io::Result<Self> {
        let url = root.to_owned();
        // With no host, the client takes the one that Hadoop's configuration names.
        let builder =
            move || if url.ends_with("://") { ClientBuilder::new() } else { ClientBuilder::new().with_url(&url) };
        let client = wait(async move {
            let probe = builder().with_config([FIRST_TRIES]).build().map_err(kept_kind)?;
            match probe.get_file_info("/").await {
                Err(error @ HdfsError::IOError(_)) => Err(kept_kind(error)),
                _ => builder().build().map_err(kept_kind),
            }
        })?;
        Ok(Self {
            objects: Remote::new(Arc::new(HdfsObjectStore::new(client.clone())), root),
            client,
            root_len: root.len(),
        })
    }

    fn path(&self, url: &str) -> String {
        url[self.root_len..].to_owned()
    }

    fn upload_of(&self, url: &str, draft: &str, writer: Option<FileWriter>) -> Box<dyn Upload> {
        let (client, root_len, path, draft) = (self.client.clone(), self.root_len, self.path(url), self.path(draft));
        Box::new(HdfsUpload {
            client,
            root_len,
            path,
            draft: Some(draft),
            writer,
            closed: None,
            buffer: Vec::new(),
            len: 0,
        })
    }
}

impl Store for Hdfs {
    fn find(&self, url: &str) -> io::Result<Option<Handle>> {
        self.objects.find(url)
    }

    fn entries(&self, url: &str) -> io::Result<Entries> {
        self.objects.entries(url)
    }

    fn files_below(&self, url: &str) -> io::Result<Vec<(String, Handle)>> {
        self.objects.files_below(url)
    }

    fn has_directories(&self) -> bool {
        true
    }

    fn upload(&self, url: &str, draft: &str) -> io::Result<Box<dyn Upload>> {
        let (client, name, options) =
            (self.client.clone(), self.path(draft), WriteOptions::default().permission(0o600));
        let writer = wait(async move { client.create(&name, options).await.map_err(kept_kind) })?;
        Ok(self.upload_of(url, draft, Some(writer)))
    }

    fn adopt(&self, url: &str, draft: &str) -> io::Result<Box<dyn Upload>> {
        Ok(self.upload_of(url, draft, None))
    }

    fn create_empty(&self, url: &str) -> io::Result<()> {
        let (client, path) = (self.client.clone(), self.path(url));
        wait(async move {
            match client.create(&path, WriteOptions::default()).await {
                Ok(mut file) => file.close().await.map_err(kept_kind),
                Err(HdfsError::RPCError(class, _)) if class.ends_with("AlreadyBeingCreatedException") => {
                    Err(io::ErrorKind::AlreadyExists.into())
                }
                Err(error) => Err(kept_kind(error)),
            }
        })
    }

    /// A partition goes with its last file.
    fn delete(&self, urls: &[String]) -> io::Result<()> {
        self.objects.delete(urls)?;
        let (client, mut partitions) = (self.client.clone(), BTreeSet::new());
        for url in urls {
            let above = std::path::Path::new(&url[self.root_len..]).ancestors().skip(1);
            let above =
                above.take_while(|path| path.file_name().is_some_and(|name| is_partition(&name.to_string_lossy())));
            partitions.extend(above.map(|path| path.to_string_lossy().into_owned()));
        }
        wait(async move {
            for partition in partitions.iter().rev() {
                // It fails unless the directory is empty.
                let _ = client.delete(partition, false).await;
            }
            Ok(())
        })
    }

    #[cfg(feature = "delta")]
    fn locate(&self, url: &str) -> (Arc<dyn object_store::ObjectStore>, String) {
        self.objects.locate(url)
    }
}

impl HdfsUpload {
    fn wait_until_closed(&mut self) -> io::Result<()> {
        self.closed.take().map_or(Ok(()), |closed| wait(async { closed.await?.map_err(kept_kind) }))
    }

    fn send(&mut self) -> io::Result<FileWriter> {
        let (mut writer, bytes) =
            (self.writer.take().ok_or(io::ErrorKind::BrokenPipe)?, std::mem::take(&mut self.buffer));
        wait(async move { writer.write_bytes(bytes.into()).await.map(|_| writer).map_err(kept_kind) })
    }
}

impl Write for HdfsUpload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        self.len += bytes.len() as u64;
        if self.buffer.len() >= BUFFER_BYTES {
            self.writer = Some(self.send()?);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for HdfsUpload {
    fn finish(&mut self) -> io::Result<u64> {
        let mut writer = self.send()?;
        let permit = wait(async { CLOSING.acquire().await.map_err(io::Error::other) })?;
        self.closed = Some(runtime()?.spawn(async move {
            let _permit = permit;
            writer.close().await
        }));
        Ok(self.len)
    }

    fn publish(mut self: Box<Self>, model: Option<&str>) -> io::Result<()> {
        let (client, path, draft) =
            (self.client.clone(), self.path.clone(), self.draft.clone().expect("it is a draft"));
        let model = model.map(|url| url[self.root_len..].to_owned());
        self.wait_until_closed()?;
        let publish = async move {
            let model = match model {
                Some(model) => client.get_file_info(&model).await.map(Some).or_else(|error| match error {
                    HdfsError::FileNotFound(_) => Ok(None),
                    other => Err(other),
                })?,
                None => None,
            };
            let mut mode = model.as_ref().map_or(WriteOptions::default().permission, |model| model.permission.into());
            if let Some(model) = &model
                && client.set_owner(&draft, None, Some(&model.group)).await.is_err()
            {
                // Another group gets no more than everybody had.
                mode &= !0o070 | (mode & 0o007) << 3;
            }
            client.set_permission(&draft, mode).await?;
            client.mkdirs(path.rsplit_once('/').map_or("/", |(parent, _)| parent.max("/")), 0o755, true).await?;
            client.rename(&draft, &path, true).await
        };
        wait(async { publish.await.map_err(kept_kind) }).map(|()| self.draft = None)
    }

    fn keep_draft(mut self: Box<Self>) -> io::Result<()> {
        self.wait_until_closed().map(|()| self.draft = None)
    }
}

impl Drop for HdfsUpload {
    fn drop(&mut self) {
        if let Some(draft) = self.draft.take() {
            self.closed.iter().for_each(JoinHandle::abort);
            let (client, writer) = (self.client.clone(), self.writer.take());
            let _ = wait(async move {
                drop(writer);
                client.delete(&draft, false).await.map_err(kept_kind)
            });
        }
    }
}
