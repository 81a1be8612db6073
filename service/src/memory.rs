use std::{thread, time::Duration};

const PAUSE: Duration = Duration::from_secs(10);

/// glibc keeps freed memory that lies below anything still in use, so a service would never shrink after a rush.
#[expect(unsafe_code, reason = "malloc_trim(3) has no safe wrapper")]
pub fn keep_returning_free_memory() {
    thread::spawn(|| {
        loop {
            thread::sleep(PAUSE);
            // SAFETY: it takes no pointer, and holds the allocator's own locks.
            unsafe { libc::malloc_trim(0) };
        }
    });
}
