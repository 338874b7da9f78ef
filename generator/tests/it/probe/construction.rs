//! Generated structs as a user writes them, so that a change to their names or shapes is noticed.

use pets_mcp::pets::pets_create::{Kind, Owner};
use pets_mcp::pets::{PetsCreate, PetsList, PetsUpdate};
use pets_mcp::photos::PhotosUpload;
use pets_mcp::runtime::typed::{File, Maybe};
use serde_json::{Value, json};

pub(super) fn samples() -> Value {
    json!([
        PetsList { limit: Some(10), ..PetsList::default() },
        PetsCreate {
            weight: Some(4.5.into()),
            owner: Some(Owner::new("ada@example.com")),
            ..PetsCreate::new("Rex", Kind::GuineaPig)
        },
        PetsUpdate { nickname: Maybe::Null, ..PetsUpdate::new(7) },
        PhotosUpload::new(7, File::from_bytes("rex.png", [0, 255])),
        Kind::GuineaPig.to_string(),
    ])
}
