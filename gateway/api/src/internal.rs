//! The internal listener, which admits only the operator's service account.
//!
//! A 409 means that the caller's epoch is stale. Any other failure is worth another try, except a 404 for a blob, and
//! a 422, whose `Problem` names a cause that somebody has to mend.

use serde::{Deserialize, Serialize};

/// The audience of the operator's bearer token.
pub const AUDIENCE: &str = "bunseki-gateway";

/// `POST` a [`Perform`], and get the engine's `Outcome`. It may take as long as the intent's timeout.
pub const PERFORM: &str = "/internal/v1/perform";
/// `PUT` a stream to `{BLOBS}/{shelf}` and get [`Stored`]. `GET` or `DELETE` `{BLOBS}/{shelf}/{sha256}`; only
/// checkpoints can be deleted. A body that breaks off stores nothing. Bodies are packed, as `bunseki_protocol::piece`
/// describes; hashes and sizes are those of the plain bytes.
pub const BLOBS: &str = "/internal/v1/blobs";

/// `POST` an [`Import`], and get [`Stored`].
pub const IMPORT: &str = "/internal/v1/import";
/// `POST` a [`Fire`].
pub const FIRE: &str = "/internal/v1/fire";

/// An object under one of a profile's bucket prefixes, to be stored as a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub profile: String,
    pub bucket: String,
    pub path: String,
}

/// Names a trigger. The gateway reads from the trigger itself what the job is and whom it acts for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fire {
    pub namespace: String,
    pub name: String,
    /// The digest of the spec that the caller went by.
    pub work: String,
    /// The Unix time that is to have a job. Without one, the gateway only checks that the trigger can work.
    pub scheduled: Option<i64>,
}

/// Names a committed intent. The gateway reads what to do from the journal, and takes nothing else from the caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Perform {
    pub run: i64,
    pub epoch: i64,
    pub step: u32,
    pub attempt: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shelf {
    Files,
    Checkpoints,
}

impl Shelf {
    pub fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Checkpoints => "checkpoints",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    pub sha256: String,
    pub size: u64,
}
