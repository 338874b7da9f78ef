//! Whatever a script's sandbox writes, the server reads it within its bound and loses no line's
//! place; and whatever text an answer has, the sandbox gets that text.

#![no_main]

#[allow(dead_code)]
#[path = "../../runtime/scripts/src/pipe.rs"]
mod pipe;

use pipe::{Break, Message, Reply, ReplyKind};
use toolsmith_runtime::Arguments;

const LONGEST_MESSAGE: usize = 1000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_messages(bytes);
    let _ = Reply::read(&mut &*bytes);

    let text = String::from_utf8_lossy(bytes).into_owned();
    let replies = [0, u64::MAX].map(|id| Reply { id, kind: ReplyKind::Text, text: text.clone() });
    let mut written = Vec::new();
    replies.iter().for_each(|reply| reply.write(&mut written).unwrap());
    let mut rest = written.as_slice();
    for reply in replies {
        assert_eq!(Reply::read(&mut rest), Ok(reply));
    }
    assert_eq!(Reply::read(&mut rest), Err(Break::Closed));
});

fn read_messages(mut rest: &[u8]) {
    loop {
        let before = rest;
        let message = pipe::read_line::<Message>(&mut rest, LONGEST_MESSAGE);
        let line = &before[..before.len() - rest.len()];
        assert!(line.len() <= LONGEST_MESSAGE);
        let Ok(message) = message else { return };
        assert_eq!(line.iter().position(|&byte| byte == b'\n'), Some(line.len() - 1));
        if let Message::Call { arguments, .. } = message
            && let Ok(arguments) = Arguments::parse(arguments.get())
        {
            assert_eq!(Arguments::parse(&arguments.to_string()), Ok(arguments));
        }
    }
}
