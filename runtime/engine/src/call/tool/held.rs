//! A tool's definition, which stays in the generated tables until something changes it.

use std::ops::{Deref, DerefMut};

use toolsmith_tables::Definition;

#[derive(Clone)]
pub(crate) enum HeldDefinition {
    Static(&'static Definition),
    Own(Box<Definition>),
}

impl Deref for HeldDefinition {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        match self {
            Self::Static(definition) => definition,
            Self::Own(definition) => definition,
        }
    }
}

impl DerefMut for HeldDefinition {
    fn deref_mut(&mut self) -> &mut Definition {
        match self {
            Self::Own(definition) => definition,
            Self::Static(definition) => {
                *self = Self::Own(Box::new(definition.clone()));
                self
            }
        }
    }
}
