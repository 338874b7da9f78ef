//! What the server and a sandbox say to each other: one JSON value a line, and after a [`Reply`]'s
//! line or a [`Message::WriteFile`] its text as it is. A fuzz target includes this file, so it uses nothing else of the crate.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The server's first line.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Launch {
    pub script: String,
    /// A job's arguments, as JSON.
    pub input: Option<String>,
    pub cpu_seconds: u64,
    pub memory_bytes: usize,
    pub calls_at_once: usize,
    /// The script runs only once the process has proved that it is confined.
    pub must_be_confined: bool,
}

/// What a sandbox says. None of it is trusted.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Message {
    Call {
        id: u64,
        name: String,
        arguments: Box<RawValue>,
        every_page: bool,
        /// The name of a member that was `undefined`, at any depth. Empty for the arguments whole.
        left_out: Option<String>,
    },
    ReadFile {
        id: u64,
        path: String,
        form: FileForm,
    },
    /// The file's text follows, as [`write_text`] writes it.
    WriteFile {
        id: u64,
        path: String,
        is_base64: bool,
    },
    Log(String),
    End(Ending),
}

/// How a script wants a file.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileForm {
    Text,
    Json,
    Base64,
}

/// How a script ended. It is the sandbox's final message.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Returned {
        value: Box<RawValue>,
        /// How many `sleep`s were not waited for.
        sleeping: u64,
    },
    Threw {
        message: String,
        stack: String,
        /// The failed call that it comes from.
        call: Option<Box<RawValue>>,
        /// How many calls were still waiting for their turn.
        unsent: u64,
    },
    OutOfCpu {
        stack: String,
    },
    OutOfMemory {
        stack: String,
    },
    /// The sandbox could not be set up, so the script never ran.
    Unavailable(String),
}

/// The answer to a call, or a part of it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Reply {
    pub id: u64,
    pub kind: ReplyKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(super) enum ReplyKind {
    Json,
    Text,
    /// A JSON list of records, with more to come.
    Page,
    LastPage,
    /// The members of the error to throw, as JSON.
    Failure,
}

/// Why there is no next line.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Break {
    Closed,
    TooLong,
    Garbled,
}

pub(super) fn write_line(pipe: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    pipe.write_all(&line)
}

/// Holds no more than `max_bytes` of the line, however long it is.
pub(super) fn read_line<T: DeserializeOwned>(
    pipe: &mut impl BufRead,
    max_bytes: usize,
) -> Result<T, Break> {
    let mut line = Vec::new();
    let _ = pipe.take(max_bytes as u64).read_until(b'\n', &mut line);
    match line.last() {
        Some(b'\n') => serde_json::from_slice(&line).map_err(|_| Break::Garbled),
        _ if line.len() == max_bytes => Err(Break::TooLong),
        _ => Err(Break::Closed),
    }
}

/// Writes a line with the text's length, and then the text.
pub(super) fn write_text(pipe: &mut impl Write, text: &str) -> io::Result<()> {
    write_line(pipe, &text.len())?;
    pipe.write_all(text.as_bytes())?;
    pipe.flush()
}

/// Reads what [`write_text`] wrote, and takes its length from `room`. A text that does not fit is
/// passed over.
pub(super) fn read_text(
    pipe: &mut impl BufRead,
    room: &mut usize,
) -> Result<Option<Vec<u8>>, Break> {
    let length: usize = read_line(pipe, 100)?;
    let (mut text, mut bytes) = (pipe.take(length as u64), Vec::new());
    let Some(left) = room.checked_sub(length) else {
        return io::copy(&mut text, &mut io::sink()).map(|_| None).map_err(|_| Break::Closed);
    };
    *room = left;
    bytes.reserve_exact(length);
    match text.read_to_end(&mut bytes) {
        Ok(read) if read == length => Ok(Some(bytes)),
        _ => Err(Break::Closed),
    }
}

impl Reply {
    pub(super) fn write(&self, pipe: &mut impl Write) -> io::Result<()> {
        write_line(pipe, &(self.id, self.kind, self.text.len()))?;
        pipe.write_all(self.text.as_bytes())
    }

    pub(super) fn read(pipe: &mut impl BufRead) -> Result<Self, Break> {
        let (id, kind, bytes): (u64, ReplyKind, u64) = read_line(pipe, 100)?;
        let mut text = String::new();
        match pipe.take(bytes).read_to_string(&mut text) {
            Ok(read) if read as u64 == bytes => Ok(Self { id, kind, text }),
            _ => Err(Break::Closed),
        }
    }
}
