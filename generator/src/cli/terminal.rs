//! Standard output and standard error, without the panics of `println!`.

use std::io::{self, ErrorKind, Write};

use crate::diagnostic::{Diagnostic, render_warnings};
use crate::model::Model;
use crate::wording::printable;

/// Writes to standard output. A reader that has left, as `head` does, is no error, so that the
/// command keeps its own exit status.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::new("standard output", format!("cannot write: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes lines to standard error.
pub fn report(text: impl AsRef<str>) {
    let mut stderr = io::stderr().lock();
    for line in text.as_ref().trim_end().lines() {
        // There is nowhere left to say that this failed.
        let _ = writeln!(stderr, "{}", printable(line));
    }
}

/// Reports the model's warnings, and the operations that were skipped unasked.
pub fn warn(model: &Model) {
    report(render_warnings(&model.warnings));
    for skipped in model.skipped.iter().filter(|skipped| !skipped.intended) {
        let (method, path, reason) = (&skipped.method, &skipped.path, &skipped.reason);
        report(format!("warning: {method} {path} is not a tool: {reason}"));
    }
}
