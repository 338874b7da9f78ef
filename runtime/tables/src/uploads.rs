//! How an input schema shows that it takes a file.

/// The members of a file argument.
const FILE_MEMBERS: [&str; 3] = ["content_base64", "filename", "text"];

/// Whether an object with these properties is a file.
pub fn is_file(properties: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let mut count = 0;
    for name in properties {
        if !FILE_MEMBERS.contains(&name.as_ref()) {
            return false;
        }
        count += 1;
    }
    count == FILE_MEMBERS.len()
}

/// Whether a string must be base64, by the texts of its schema's keywords. Documents often say so
/// only in words; in quotes, the word is more likely a value to choose.
pub fn is_base64<T: AsRef<str>>(keyword: impl Fn(&str) -> Option<T>) -> bool {
    let names_it =
        |word: &str| word.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("base64"));
    let says =
        |name| keyword(name).is_some_and(|text| text.as_ref().split_whitespace().any(names_it));
    keyword("format").is_some_and(|format| format.as_ref() == "byte")
        || ["format", "contentEncoding", "description"].into_iter().any(says)
}
