//! Digests of content that are the same wherever the repository lies.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use regex::bytes::{NoExpand, Regex};

use super::os;

/// A link may lead to a whole disk of data.
const MOST_FILES: usize = 500_000;
/// Beyond this a file is data or a library. It holds no path, and is never read into memory.
pub const LARGEST_TEXT: u64 = 4 << 20;
const MOST_BYTES_OF_A_PACKAGE_FILE: u64 = 64 << 20;

pub struct Digester {
    root: Regex,
    /// Whether this folder holds only a tool's output or cache.
    is_scratch: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
    /// Whether an installer writes this file differently each time.
    is_installer_metadata: Box<dyn Fn(&Path) -> bool + Sync>,
    /// Remembers the digests of installed packages and large files, which are too much to read in each run.
    memory: PathBuf,
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    shortened(blake3::hash(bytes.as_ref()))
}

fn shortened(hash: blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}

impl Digester {
    pub fn new(
        root: &Path,
        is_scratch: impl Fn(&Path) -> bool + Send + Sync + 'static,
        is_installer_metadata: impl Fn(&Path) -> bool + Sync + 'static,
        memory: PathBuf,
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(&memory)?;
        // A short root, such as `/app`, is also the end of other paths.
        let root = Regex::new(&format!(r"(?-u:^|[^\w./-]|//){}(?-u:\b)", regex::escape(&root.to_string_lossy())))?;
        Ok(Self {
            root,
            is_scratch: Arc::new(is_scratch),
            is_installer_metadata: Box::new(is_installer_metadata),
            memory,
        })
    }

    pub fn of_content(&self, content: &[u8]) -> String {
        let is_text = content.len() as u64 <= LARGEST_TEXT;
        if is_text { digest(self.root.replace_all(content, NoExpand(b"\0"))) } else { digest(content) }
    }

    pub fn of_file(&self, file: &Path) -> io::Result<String> {
        self.of_start(file, u64::MAX)
    }

    /// The same for a file that later runs find at this path too. It is read only when its stamp has changed.
    pub fn of_lasting_file(&self, file: &Path) -> io::Result<String> {
        let stamp = digest(format!("{:?}", os::stamp(&fs::metadata(file)?)));
        self.remembered(file, stamp, || self.of_file(file))
    }

    /// The digest that was noted for `place` under these stamps, or else a new one.
    fn remembered<E>(&self, place: &Path, stamps: String, read: impl Fn() -> Result<String, E>) -> Result<String, E> {
        let note = self.memory.join(digest(place.as_os_str().as_encoded_bytes()));
        let remembered = fs::read_to_string(&note).unwrap_or_default();
        if let Some(known) = remembered.strip_prefix(&stamps).filter(|known| known.len() == stamps.len()) {
            return Ok(known.to_owned());
        }
        let content = read()?;
        // Without it the next run only reads more.
        let _ = fs::write(note, stamps + &content);
        Ok(content)
    }

    fn of_start(&self, file: &Path, most_bytes: u64) -> io::Result<String> {
        let size = fs::metadata(file)?.len();
        if size <= LARGEST_TEXT {
            return Ok(self.of_content(&fs::read(file)?));
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(File::open(file)?.take(most_bytes))?;
        Ok(if size > most_bytes {
            format!("{} {size}", shortened(hasher.finalize()))
        } else {
            shortened(hasher.finalize())
        })
    }

    /// Of a folder or a file outside the copy. Its files are read only when one's stamp has changed.
    pub fn of_installed(&self, place: &Path) -> String {
        let files = self.files_in(place);
        let entry = |(file, _): &(PathBuf, _)| {
            let content = self.of_start(file, MOST_BYTES_OF_A_PACKAGE_FILE).ok();
            format!("{:?} {content:?}\n", file.strip_prefix(place))
        };
        let read = || Ok::<_, Infallible>(digest(files.par_iter().map(entry).collect::<String>()));
        let Ok(content) = self.remembered(place, digest(format!("{files:?}")), read);
        content
    }

    fn files_in(&self, place: &Path) -> Vec<(PathBuf, [i64; 4])> {
        let is_scratch = self.is_scratch.clone();
        let is_scratch = move |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_dir()) && is_scratch(entry.path())
        };
        let mut walk = ignore::WalkBuilder::new(place);
        walk.standard_filters(false).same_file_system(true).sort_by_file_name(Ord::cmp);
        let entries = walk.filter_entry(move |entry| !is_scratch(entry) && entry.file_name() != ".git").build();
        let paths = entries.flatten().take(MOST_FILES).map(ignore::DirEntry::into_path);
        let stamped = |path: PathBuf| {
            let stamp = os::stamp(&fs::metadata(&path).ok().filter(fs::Metadata::is_file)?);
            Some((path, stamp))
        };
        paths.filter(|path| !(self.is_installer_metadata)(path)).filter_map(stamped).collect()
    }
}
