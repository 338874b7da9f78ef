use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A JSON number. Unlike an `f64`, it keeps `5` from becoming `5.0` and a large integer from being
/// rounded. Make one with `.into()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Number(
    /// `None` is a float that JSON cannot write.
    Option<serde_json::Number>,
);

impl Number {
    /// The nearest float.
    pub fn as_f64(&self) -> f64 {
        self.0.as_ref().and_then(serde_json::Number::as_f64).unwrap_or(f64::NAN)
    }

    /// The number, if it was given as an integer.
    pub fn as_i128(&self) -> Option<i128> {
        self.0.as_ref()?.as_i128()
    }
}

/// An infinity or a NaN fails when the arguments are written.
impl From<f64> for Number {
    fn from(float: f64) -> Self {
        Self(serde_json::Number::from_f64(float))
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            fn from(integer: $integer) -> Self {
                Self(Some(integer.into()))
            }
        }
    )*};
}

from_integers!(i32, i64, u32, u64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = self.0.as_ref().ok_or_else(|| S::Error::custom("a number must be finite"))?;
        number.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::Number::deserialize(deserializer).map(|number| Self(Some(number)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_its_digits() {
        for text in ["5", "5.0", "-0.25", "18446744073709551615"] {
            let number: Number = serde_json::from_str(text).unwrap();
            assert_eq!(serde_json::to_string(&number).unwrap(), text);
        }
    }

    #[test]
    fn nan_is_never_sent_as_null() {
        assert!(serde_json::to_string(&Number::from(f64::NAN)).is_err());
    }
}
