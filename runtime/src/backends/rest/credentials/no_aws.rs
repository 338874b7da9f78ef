//! Stands in for `aws.rs` in a build without that feature.

use super::AwsIdentity;
use crate::backends::rest::encode::ApiRequest;
use crate::engine::{Refusal, StartError};

#[derive(Clone)]
pub(crate) enum Signer {}

impl Signer {
    pub(crate) fn new(_: AwsIdentity) -> Result<Self, StartError> {
        Err(StartError::new("AWS Signature V4 needs the cargo feature `aws`"))
    }

    pub(crate) fn is_for_s3(&self) -> bool {
        match *self {}
    }

    pub(crate) fn sign(&self, _: &mut ApiRequest) -> Result<(), Refusal> {
        match *self {}
    }
}
