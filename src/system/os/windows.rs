//! The shell, files and console of Windows.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use windows_sys::Win32::Storage::FileSystem::{FILE_NAME_NORMALIZED, GetFinalPathNameByHandleW};
use windows_sys::Win32::System::Console::{CTRL_C_EVENT, SetConsoleCtrlHandler};

use super::file_stamp::FileStamp;

/// The shell that runs the user's own commands.
pub const SHELL: &str = "cmd";
/// The variables from which tools take their temporary folder.
pub const TEMP_DIR_VARIABLES: &[&str] = &["TMPDIR", "TEMP", "TMP"];
const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;

/// Makes a [`SHELL`] command run a line as the user would type it, followed by arguments that it does not interpret.
pub fn set_shell_line(shell: &mut Command, line: &str, arguments: &[String]) {
    let arguments: String = arguments.iter().map(|argument| format!(" {}", quoted(argument))).collect();
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{}{arguments}\"", line.trim_end()));
}

/// Quotes an argument first for the program, which splits its own command line, and then for `cmd`, with carets.
fn quoted(argument: &str) -> String {
    let doubled = |part: &str| part.to_owned() + &part[part.trim_end_matches('\\').len()..];
    let for_program = format!("\"{}\"", argument.split('"').map(doubled).collect::<Vec<_>>().join("\\\""));
    for_program
        .chars()
        .flat_map(|letter| "\"%!^&|<>()".contains(letter).then_some('^').into_iter().chain([letter]))
        .collect()
}

/// Looks a program up in the `PATH`, since Windows by itself finds `mvn.exe` but not `mvn.cmd`.
pub fn program(name: &OsStr, search_path: impl FnOnce() -> Option<OsString>) -> OsString {
    which::which_in(name, search_path(), ".").map_or_else(|_| name.to_owned(), Into::into)
}

/// Makes a link at `link`. A folder gets a junction, which needs no privilege.
pub fn symlink(target: &Path, link: &Path, is_folder: bool) -> io::Result<()> {
    if is_folder {
        junction::create(link.with_file_name("").join(target), link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

/// Clears a folder's read-only attribute.
#[expect(clippy::permissions_set_readonly_false, reason = "Windows has no mode that this could widen")]
pub fn make_accessible(folder: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(folder)?.permissions();
    permissions.set_readonly(false);
    fs::set_permissions(folder, permissions)
}

/// Returns whether a folder lacks the read-only attribute.
pub fn is_accessible(folder: &Metadata) -> bool {
    !folder.permissions().readonly()
}

/// Fails, since Windows cannot swap two entries in one step.
pub fn exchange(_one: &Path, _other: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Makes a program available under a second path, by copying it.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    fs::copy(program, link).map(drop)
}

/// Runs `command`, and exits with its exit code. Returns only if it cannot start.
pub fn replace_process(mut command: Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Waits for an exclusive lock. Windows can lock only files, so one lock file serves all folders.
pub fn lock_folder(_folder: &Path) -> io::Result<File> {
    let lock = File::create(private_folder("polymut")?.join("turn"))?;
    lock.lock().map(|()| lock)
}

/// Returns the files that this process's standard output and error are redirected to.
pub fn log_files() -> impl Iterator<Item = PathBuf> {
    [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()].into_iter().filter_map(|stream| {
        let mut name = [0; 1024];
        // SAFETY: the buffer is as long as it is said to be.
        let length = unsafe { GetFinalPathNameByHandleW(stream, name.as_mut_ptr(), 1024, FILE_NAME_NORMALIZED) };
        dunce::canonicalize(OsString::from_wide(name.get(..length as usize)?)).ok()
    })
}

/// Calls `handler` with the matching Unix signal's number whenever the console asks this process to stop.
pub fn on_signal(handler: impl Fn(i32) + Send + Sync + 'static) -> io::Result<()> {
    static HANDLER: OnceLock<Box<dyn Fn(i32) + Send + Sync>> = OnceLock::new();
    extern "system" fn handle(event: u32) -> i32 {
        HANDLER.get().inspect(|handler| handler(if event == CTRL_C_EVENT { SIGINT } else { SIGTERM })).is_some().into()
    }
    HANDLER.get_or_init(|| Box::new(handler));
    // SAFETY: the handler lives as long as the process.
    super::windows_jobs::checked(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// Returns a file's stamp. It misses an edit that keeps the file's length and sets its modification time back.
pub fn stamp(metadata: &Metadata) -> FileStamp {
    let attributes = metadata.file_attributes().into();
    [metadata.len(), metadata.last_write_time(), metadata.creation_time(), attributes].map(u64::cast_signed)
}

/// Returns a folder in the user's own temporary folder, and creates it if needed.
pub fn private_folder(name: &str) -> io::Result<PathBuf> {
    let folder = std::env::temp_dir().join(name);
    fs::create_dir_all(&folder)?;
    dunce::canonicalize(folder)
}
