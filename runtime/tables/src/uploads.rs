//! How an input schema shows that it takes a file.

/// The members of a file argument.
const FILE_MEMBERS: [&str; 3] = ["content_base64", "filename", "text"];

/// Whether an object with these properties is a file.
pub fn is_file(mut properties: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let count = |count, name: &str| FILE_MEMBERS.contains(&name).then_some(count + 1);
    properties.try_fold(0, |so_far, name| count(so_far, name.as_ref())) == Some(FILE_MEMBERS.len())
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
