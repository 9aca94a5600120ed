//! Ids that are the same in every copy and every run.

use sha2::{Digest, Sha256};

/// 32 hexadecimal digits that depend on `value` alone.
pub fn fingerprint(value: &impl serde::Serialize) -> String {
    let digest = Sha256::digest(serde_json::json!(value).to_string());
    digest[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
