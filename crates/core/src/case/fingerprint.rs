//! Hashes the input, mocks and expectations of a test case, so that duplicate cases can be found. The order of keys
//! does not affect the hash.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Case, Mocks};
use crate::expr::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(value: &impl Serialize) -> Self {
        let mut json = serde_json::to_value(value).expect("a case has only text as keys");
        json.sort_all_objects();
        Self(Sha256::digest(json.to_string()).into())
    }

    /// A short form of the fingerprint, of eight characters. It starts with a letter, so that no YAML reader takes it
    /// for a number.
    pub fn short(self) -> String {
        const DIGITS: &[u8; 32] = b"abcdefghjkmnpqrstvwxyz0123456789";
        let bases = [22, 32, 32, 32, 32, 32, 32, 32];
        self.0.iter().zip(bases).map(|(byte, base)| char::from(DIGITS[usize::from(*byte) % base])).collect()
    }
}

impl Case {
    /// A fingerprint that is equal for two cases with the same setting and expectations, whatever their names.
    pub fn fingerprint(&self) -> Fingerprint {
        let setting = self.setting();
        let mocks = Value::object(setting.mocks.iter().map(|(node, mocks)| match mocks {
            Mocks::Always(mock) => (node, mock.reply()),
            Mocks::InTurn(mocks) => (node, Value::list(mocks.iter().map(|mock| mock.reply()))),
        }));
        let mut expect = self.expect.clone();
        expect.status = self.expect.allowed_statuses().to_vec();
        expect.status.sort();
        Fingerprint::of(&(&setting.input, &setting.setup, &self.clock, mocks, expect))
    }

    /// A short hash of the whole case, which changes with any edit to it.
    pub(super) fn checksum(&self) -> String {
        Fingerprint::of(self).short()
    }
}
