//! What the operator and a sandbox's supervisor say to each other over one exec stream.
//!
//! The operator sends [`Request`]s and may pipeline them; the supervisor answers each in order. Every stream opens with
//! [`Request::Hello`]. Only [`Request::Run`] survives the loss of a stream: after any other request is cut short the
//! operator discards the pod.

mod frame;
mod message;
pub mod piece;
mod report;

pub use frame::{Codec, Frame, FrameError};
pub use message::{Inspection, Reach, Request, Response, Settings, StepLimits, Stream, Task};
pub use report::{Difference, Ending, Limit, Record, Report, ResultFile};

/// Raised when a change would confuse the other side. A pod outlives an operator upgrade, so only add optional fields.
pub const VERSION: u32 = 1;
