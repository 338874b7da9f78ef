//! The operator's apps, as a workspace chooses among them.

use super::Admin;
use crate::error::{Error, Result};
use crate::gallery::GalleryApp;

impl Admin {
    pub(crate) fn gallery(&self) -> &[GalleryApp] {
        self.hub.gallery.apps()
    }

    pub(crate) fn gallery_app(&self, id: &str) -> Result<&GalleryApp> {
        let found = self.gallery().iter().find(|app| app.id == id);
        found.ok_or_else(|| Error::not_found("app in the gallery"))
    }
}
