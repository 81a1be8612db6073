//! Keeps the head and the tail of a stream, however long it runs.

use std::collections::VecDeque;

pub struct Capture {
    limit: usize,
    /// The stream's beginning, up to the whole limit, since that much is previewed.
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
    previewed: usize,
}

impl Capture {
    pub fn new(limit: usize) -> Self {
        Self { limit, head: Vec::new(), tail: VecDeque::new(), total: 0, previewed: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        self.head.extend(&bytes[..bytes.len().min(self.limit - self.head.len())]);
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(self.limit / 2));
    }

    pub fn has_preview(&self) -> bool {
        self.previewed < self.head.len()
    }

    /// What has come since the last call, short of a character that is still incomplete.
    pub fn preview(&mut self) -> Option<String> {
        let fresh = whole_characters(&self.head[self.previewed..]);
        self.previewed += fresh.len();
        (!fresh.is_empty()).then(|| text(fresh))
    }

    pub fn finish(mut self) -> String {
        if self.total <= self.limit as u64 {
            return text(&self.head);
        }
        let head = whole_characters(&self.head[..self.limit / 2]);
        let tail = self.tail.make_contiguous();
        let tail = &tail[tail.iter().take(3).take_while(|byte| *byte & 0xC0 == 0x80).count()..];
        let omitted = self.total - (head.len() + tail.len()) as u64;
        let note = format!("[{omitted} bytes of output omitted here. Print less, or write it to a file.]");
        format!("{}\n{note}\n{}", text(head), text(tail))
    }
}

fn whole_characters(bytes: &[u8]) -> &[u8] {
    let last = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let incomplete = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    &bytes[..bytes.len() - if incomplete { last.len() } else { 0 }]
}

/// Postgres can store neither NUL nor invalid UTF-8.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "\u{FFFD}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_within_the_limit_is_kept_whole() {
        let mut capture = Capture::new(8);
        capture.push(b"abc\0");
        capture.push(b"\xFFefg");
        assert_eq!(capture.finish(), "abc\u{FFFD}\u{FFFD}efg");
    }

    #[test]
    fn long_output_is_cut_between_characters() {
        let mut capture = Capture::new(16);
        "一二三四五六七八九十".bytes().for_each(|byte| capture.push(&[byte]));
        assert_eq!(
            capture.finish(),
            "一二\n[18 bytes of output omitted here. Print less, or write it to a file.]\n九十"
        );
    }

    #[test]
    fn a_preview_waits_for_the_rest_of_a_character() {
        let mut capture = Capture::new(16);
        let (first, second) = "a売".as_bytes().split_at(2);
        capture.push(first);
        assert_eq!((capture.preview().as_deref(), capture.preview()), (Some("a"), None));
        capture.push(second);
        assert_eq!(capture.preview().as_deref(), Some("売"));
    }
}
