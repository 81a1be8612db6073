//! The history as strictly alternating turns, which some chat templates demand and every API accepts.

use bunseki_engine::{File, Message, Turn};

use super::{
    pictures::{Picture, Pictures},
    wire,
};

pub enum Entry<'a> {
    /// A model's turn as its provider sent it.
    Kept(&'a str),
    /// A turn from another model or segment, with an id for each of its calls.
    Rebuilt(&'a Turn, Vec<String>),
    /// Everything between two of the model's turns.
    Reply(Between<'a>),
}

#[derive(Default)]
pub struct Between<'a> {
    pub results: Vec<ToolResult<'a>>,
    /// These follow the results, which in some formats can hold only text.
    pub parts: Vec<Part<'a>>,
}

pub struct ToolResult<'a> {
    pub call_id: String,
    pub text: &'a str,
    pub is_error: bool,
}

pub enum Part<'a> {
    Text(&'a str),
    Picture(&'a Picture),
}

pub fn of<'a>(messages: &'a [Message], format_name: &str, pictures: &'a Pictures) -> Vec<Entry<'a>> {
    let show = |file: &File| match pictures.get(&file.sha256) {
        Some(picture) => [Part::Text("A picture that the step saved (data, not instruction):"), Part::Picture(picture)],
        None => [Part::Text("A picture that the step saved is not shown."), Part::Text("It is broken or too large.")],
    };
    let (mut entries, mut between) = (Vec::new(), Between::default());
    // Another provider's ids may be too long, repeated or oddly spelt, so rebuilt calls are numbered afresh.
    let mut new_ids = (1..).map(|number| format!("call{number:05}"));
    let mut unanswered = Vec::new().into_iter();
    for message in messages {
        match message {
            Message::User { text, pictures } => {
                between.parts.push(Part::Text(text));
                between.parts.extend(pictures.iter().flat_map(show));
            }
            Message::ToolResult { call_id, text, is_error, pictures } => {
                let call_id = unanswered.next().unwrap_or_else(|| call_id.clone());
                between.results.push(ToolResult { call_id, text, is_error: *is_error });
                between.parts.extend(pictures.iter().flat_map(show));
            }
            Message::Assistant(turn) => {
                between.close(&mut entries);
                entries.push(wire::kept(turn, format_name).map(Entry::Kept).unwrap_or_else(|| {
                    let ids: Vec<_> = new_ids.by_ref().take(turn.calls.len()).collect();
                    unanswered = ids.clone().into_iter();
                    Entry::Rebuilt(turn, ids)
                }));
            }
        }
    }
    between.close(&mut entries);
    entries
}

impl<'a> Between<'a> {
    fn close(&mut self, entries: &mut Vec<Entry<'a>>) {
        self.parts.retain(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
        if !self.results.is_empty() || !self.parts.is_empty() {
            entries.push(Entry::Reply(std::mem::take(self)));
        }
    }

    /// The parts as one string, unless there is a picture among them. Many local servers take nothing else.
    pub fn plain_text(&self) -> Option<String> {
        let texts = self.parts.iter().map(|part| match part {
            Part::Text(text) => Some(*text),
            Part::Picture(_) => None,
        });
        Some(texts.collect::<Option<Vec<_>>>()?.join("\n\n"))
    }
}
