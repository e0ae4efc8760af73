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
