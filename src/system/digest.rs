//! Computes the digests of files and installed packages that go into cache keys.

use std::convert::Infallible;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use regex::bytes::{NoExpand, Regex};

use super::os;

/// The most files that are read of one folder, since a link may lead to a whole disk of data.
const MAX_FILES: usize = 500_000;
/// The size beyond which a file counts as data or a library. Such a file is not searched for paths, and is never read
/// into memory.
pub const MAX_TEXT_BYTES: u64 = 4 << 20;
const MAX_PACKAGE_FILE_BYTES: u64 = 64 << 20;

/// Computes digests that are the same wherever the repository lies, by leaving its path out of each text.
pub struct Digester {
    /// Matches the repository's path.
    root: Regex,
    /// Whether this folder holds only a tool's output or cache.
    is_scratch: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
    /// Whether an installer writes this file differently each time.
    is_installer_metadata: Box<dyn Fn(&Path) -> bool + Sync>,
    /// The folder that caches the digests of installed packages and large files, which are too slow to read in each
    /// run.
    cache_folder: PathBuf,
    /// The key for the digests of secrets, which never leaves the cache folder.
    private_key: OnceLock<String>,
}

/// Returns the digest of some bytes, as 32 hexadecimal digits.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    shortened(blake3::hash(bytes.as_ref()))
}

/// Returns a random digest. The standard library seeds its hashers from the operating system.
pub fn random_digest() -> String {
    digest(format!("{:?}", [1, 2, 3].map(|part| RandomState::new().hash_one(part))))
}

fn shortened(hash: blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}

impl Digester {
    /// Makes a digester for the repository at `root`, and creates its cache folder.
    pub fn new(
        root: &Path,
        is_scratch: impl Fn(&Path) -> bool + Send + Sync + 'static,
        is_installer_metadata: impl Fn(&Path) -> bool + Sync + 'static,
        cache_folder: PathBuf,
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(&cache_folder)?;
        // A short root, such as `/app`, is also the end of other paths.
        let root = Regex::new(&format!(r"(?-u:^|[^\w./-]|//){}(?-u:\b)", regex::escape(&root.to_string_lossy())))?;
        Ok(Self {
            root,
            is_scratch: Arc::new(is_scratch),
            is_installer_metadata: Box::new(is_installer_metadata),
            cache_folder,
            private_key: OnceLock::new(),
        })
    }

    /// Returns the digest of a file's content.
    pub fn of_content(&self, content: &[u8]) -> String {
        let is_text = content.len() as u64 <= MAX_TEXT_BYTES;
        if is_text { digest(self.root.replace_all(content, NoExpand(b"\0"))) } else { digest(content) }
    }

    /// Turns the digest of a secret into one that only runs with the same cache folder can compute or check.
    pub fn made_private(&self, public: &str) -> String {
        let key = self.private_key.get_or_init(|| {
            let file = self.cache_folder.join("key");
            fs::read_to_string(&file).ok().filter(|key| !key.is_empty()).unwrap_or_else(|| {
                let key = random_digest();
                // If this fails, the next run only takes the secret for a changed one.
                let _ = fs::write(file, &key);
                key
            })
        });
        digest(format!("{key}{public}"))
    }

    /// Reads a file, and returns its digest.
    pub fn of_file(&self, file: &Path) -> io::Result<String> {
        self.of_prefix(file, u64::MAX)
    }

    /// Returns the digest of a file that later runs find at the same path. It is read only if its stamp has changed.
    pub fn of_stable_file(&self, file: &Path) -> io::Result<String> {
        let stamp = digest(format!("{:?}", os::stamp(&fs::metadata(file)?)));
        self.cached(file, stamp, || self.of_file(file))
    }

    /// Returns the digest that is cached for a path under these stamps, or else computes and caches a new one.
    fn cached<E>(&self, location: &Path, stamps: String, read: impl Fn() -> Result<String, E>) -> Result<String, E> {
        let cache_file = self.cache_folder.join(digest(location.as_os_str().as_encoded_bytes()));
        let cached = fs::read_to_string(&cache_file).unwrap_or_default();
        if let Some(known) = cached.strip_prefix(&stamps).filter(|known| known.len() == stamps.len()) {
            return Ok(known.to_owned());
        }
        let content = read()?;
        // If this fails, the next run only has to read the files again.
        let _ = fs::write(cache_file, stamps + &content);
        Ok(content)
    }

    fn of_prefix(&self, file: &Path, max_bytes: u64) -> io::Result<String> {
        let size = fs::metadata(file)?.len();
        if size <= MAX_TEXT_BYTES {
            return Ok(self.of_content(&fs::read(file)?));
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(File::open(file)?.take(max_bytes))?;
        Ok(if size > max_bytes {
            format!("{} {size}", shortened(hasher.finalize()))
        } else {
            shortened(hasher.finalize())
        })
    }

    /// Returns the digest of an installed folder or file. It is read only if the stamp of one of its files has changed.
    pub fn of_installed(&self, location: &Path) -> String {
        let files = self.files_in(location);
        let entry = |(file, _): &(PathBuf, _)| {
            let content = self.of_prefix(file, MAX_PACKAGE_FILE_BYTES).ok();
            format!("{:?} {content:?}\n", file.strip_prefix(location))
        };
        let read = || Ok::<_, Infallible>(digest(files.par_iter().map(entry).collect::<String>()));
        let Ok(content) = self.cached(location, digest(format!("{files:?}")), read);
        content
    }

    fn files_in(&self, location: &Path) -> Vec<(PathBuf, [i64; 4])> {
        let is_scratch = self.is_scratch.clone();
        let is_scratch = move |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_dir()) && is_scratch(entry.path())
        };
        let mut walk = ignore::WalkBuilder::new(location);
        walk.standard_filters(false).same_file_system(true).sort_by_file_name(Ord::cmp);
        let entries = walk.filter_entry(move |entry| !is_scratch(entry) && entry.file_name() != ".git").build();
        let paths = entries.flatten().take(MAX_FILES).map(ignore::DirEntry::into_path);
        let stamped = |path: PathBuf| {
            let stamp = os::stamp(&fs::metadata(&path).ok().filter(fs::Metadata::is_file)?);
            Some((path, stamp))
        };
        paths.filter(|path| !(self.is_installer_metadata)(path)).filter_map(stamped).collect()
    }
}
