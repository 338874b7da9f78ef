//! The steps of a JSON pointer (RFC 6901).

/// Adds the step to a member or an item.
pub fn push(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.contains(['~', '/']) {
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(key);
    }
}

/// The keys that a pointer passes, outermost first.
pub fn keys(pointer: &str) -> impl DoubleEndedIterator<Item = String> {
    let steps = pointer.strip_prefix('/').into_iter().flat_map(|steps| steps.split('/'));
    steps.map(|step| step.replace("~1", "/").replace("~0", "~"))
}
