//! What the operator and the gateway share: start-up, who somebody is, and the key that vouches for it.

mod client;
mod identity;
mod memory;
pub mod monitoring;
mod phase;
mod signing;
mod stamp;
mod startup;
pub mod trace;
mod trigger_stamp;

pub use client::kube_client;
pub use identity::{Access, Identity};
pub use memory::keep_returning_free_memory;
pub use phase::phase_of;
pub use signing::SigningKey;
pub use stamp::{REQUESTER_ANNOTATION, STAMP_ANNOTATION, Stamp};
pub use startup::{CommonArgs, init_logging, open_store, shutdown_signal};
pub use trigger_stamp::TriggerStamp;
