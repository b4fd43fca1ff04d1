//! Fetches files by build id, with the environment variables and cache of elfutils' client.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use memfleet_memprof::BuildId;
use tempfile::NamedTempFile;

use super::elf::Elf;
use super::error::SearchedPaths;
use super::header::has_build_id;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(90);

/// A download is given up when this many bytes take longer than the time-out.
const CHUNK: u64 = 100 << 10;

pub(super) struct Client {
    agent: ureq::Agent,
    servers: Vec<Server>,
    cache: Option<PathBuf>,
    timeout: Duration,
    max_size: u64,
}

struct Server {
    url: String,
    /// Why it gave no answer. It is not asked again, or every library would wait for it.
    down: OnceLock<String>,
}

impl Client {
    pub fn from_environment() -> Self {
        let number = |name| env::var(name).ok()?.trim().parse().ok().filter(|&n: &u32| n > 0);
        let seconds = |name| number(name).map(|count| Duration::from_secs(count.into()));
        let timeout = seconds("DEBUGINFOD_TIMEOUT").unwrap_or(DEFAULT_TIMEOUT);
        let config = ureq::Agent::config_builder()
            .user_agent(concat!("memfleet/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_global(seconds("DEBUGINFOD_MAXTIME"));
        let urls = env::var("DEBUGINFOD_URLS").unwrap_or_default();
        // Words without a scheme are elfutils' signature policies, such as `ima:enforcing`.
        let servers = (urls.split_whitespace().filter(|word| !word.starts_with("ima:")))
            .map(|url| Server { url: url.trim_end_matches('/').to_owned(), down: OnceLock::new() });
        let max_size = env::var("DEBUGINFOD_MAXSIZE").ok().and_then(|size| size.parse().ok());
        Self {
            agent: config.build().into(),
            servers: servers.collect(),
            cache: cache_directory(),
            timeout,
            max_size: max_size.filter(|&size| size > 0).unwrap_or(u64::MAX),
        }
    }

    /// The cached file of a `kind`, `executable` or `debuginfo`. Failures are told to `searched`.
    pub fn fetch(&self, id: &BuildId, kind: &str, searched: &mut SearchedPaths) -> Option<PathBuf> {
        let Some(cache) = &self.cache else {
            searched.push("no debuginfod cache (set DEBUGINFOD_CACHE_PATH or HOME)");
            return None;
        };
        let path = cache.join(id.to_string()).join(kind);
        if has_build_id(&path, id) && Elf::open(&path).is_ok() {
            return Some(path);
        }
        if self.servers.is_empty() {
            searched.push(format_args!("{} (DEBUGINFOD_URLS names no server)", path.display()));
        }
        for server in &self.servers {
            let url = format!("{}/buildid/{id}/{kind}", server.url);
            match self.download(server, &url, id, &path) {
                Ok(()) => return Some(path),
                Err(cause) => searched.push(format_args!("{} ({cause})", without_password(&url))),
            }
        }
        None
    }

    fn download(&self, server: &Server, url: &str, id: &BuildId, path: &Path) -> io::Result<()> {
        if let Some(cause) = server.down.get() {
            return Err(io::Error::other(cause.clone()));
        }
        let chunks = self.request(url);
        let next = || match chunks.recv_timeout(self.timeout) {
            Ok(Ok(chunk)) => Ok(chunk),
            Ok(Err(ureq::Error::StatusCode(404))) => Err(io::Error::other("not found")),
            Ok(Err(cause @ (ureq::Error::ConnectionFailed | ureq::Error::HostNotFound))) => {
                Err(server.fail(cause.to_string()))
            }
            Ok(Err(ureq::Error::Timeout(_))) | Err(_) => Err(server.fail("timed out".to_owned())),
            Ok(Err(cause)) => Err(cause.into_io()),
        };
        let mut chunk = next()?;
        let directory = path.parent().unwrap_or(path);
        let mut file = (fs::create_dir_all(directory))
            .and_then(|()| NamedTempFile::new_in(directory))
            .map_err(|cause| io::Error::other(format!("{}: {cause}", directory.display())))?;
        while !chunk.is_empty() {
            file.write_all(&chunk)?;
            chunk = next()?;
        }
        if !has_build_id(file.path(), id) {
            return Err(io::Error::other("the server sent a file of another build"));
        }
        Elf::open(file.path())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    /// Yields the body in chunks, then an empty one. The request has a thread of its own because
    /// ureq can limit the time of a whole body, but not that of a stall.
    fn request(&self, url: &str) -> mpsc::Receiver<Result<Vec<u8>, ureq::Error>> {
        let (sender, receiver) = mpsc::sync_channel(16);
        let (request, max_size) = (self.agent.get(url), self.max_size);
        thread::spawn(move || {
            let forward = || {
                let body = request.call()?.into_body();
                let mut body = body.into_with_config().limit(max_size).reader();
                loop {
                    let mut chunk = Vec::with_capacity(CHUNK as usize);
                    let size = body.by_ref().take(CHUNK).read_to_end(&mut chunk)?;
                    if size == 0 || sender.send(Ok(chunk)).is_err() {
                        return Ok(Vec::new());
                    }
                }
            };
            // The receiver is gone if it has given up.
            let _ = sender.send(forward());
        });
        receiver
    }
}

impl Server {
    fn fail(&self, cause: String) -> io::Error {
        io::Error::other(self.down.get_or_init(|| cause).clone())
    }
}

fn cache_directory() -> Option<PathBuf> {
    let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    path("DEBUGINFOD_CACHE_PATH").or_else(|| {
        let base = path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")))?;
        Some(base.join("debuginfod_client"))
    })
}

/// Messages end up in logs, which credentials should not.
fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_leave_out_credentials() {
        assert_eq!(without_password("https://me:p@ss@host/a@b"), "https://host/a@b");
        assert_eq!(without_password("http://host:8002/a@b"), "http://host:8002/a@b");
    }
}
