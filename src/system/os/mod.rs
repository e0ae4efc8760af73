//! The code that differs between operating systems. Each system offers the same functions.

mod file_stamp;

pub use file_stamp::FileStamp;

cfg_select! {
    target_os = "linux" => {
        mod linux;
        mod unix;
        pub use {linux::InotifyWatch as WriteWatch, linux::*, unix::*};
    }
    target_os = "macos" => {
        mod macos;
        mod unix;
        mod unwatched;
        pub use {macos::*, unix::*, unwatched::NoOpenWatch as OpenWatch, unwatched::NoWatch as WriteWatch};
    }
    windows => {
        mod unwatched;
        mod windows;
        mod windows_jobs;
        pub use {unwatched::NoOpenWatch as OpenWatch, unwatched::NoWatch as WriteWatch, windows::*, windows_jobs::*};
    }
}

cfg_select! {
    all(target_os = "linux", target_arch = "x86_64") => {
        mod endless_loops;
        mod traced_thread;
        pub use endless_loops::loops_forever;
    }
    _ => {
        /// Returns false, since no loop is proved endless on this system.
        pub fn loops_forever(_process: u32, _own_file: &std::path::Path) -> bool {
            false
        }
    }
}
