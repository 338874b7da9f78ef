//! A scratch folder with a small API in it, and a loopback server that answers once.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

pub(crate) fn pets() -> Value {
    let answer = json!({"200": {"description": "Done"}});
    let kind = json!({"name": "kind", "in": "query", "schema": {"type": "string", "enum": ["cat", "dog"]}});
    let pet = json!({
        "type": "object",
        "required": ["name"],
        "properties": {
            "name": {"type": "string"},
            "owner": {"type": "object", "properties": {"age": {"type": "integer"}}},
        },
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Pets", "version": "1"},
        "servers": [{"url": "http://127.0.0.1:1/v1"}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "paths": {"/pets": {
            "get": {
                "operationId": "pets.list",
                "summary": "List the pets",
                "security": [{"token": ["read"]}],
                "parameters": [kind],
                "responses": answer,
            },
            "post": {
                "operationId": "pets.create",
                "summary": "Add a pet",
                "security": [{"token": ["write"]}],
                "requestBody": {"required": true, "content": {"application/json": {"schema": pet}}},
                "responses": answer,
            },
        }},
    })
}

/// The document, after an edit to its one path.
pub(crate) fn pets_with(edit: impl FnOnce(&mut Value)) -> Value {
    let mut document = pets();
    edit(&mut document["paths"]["/pets"]);
    document
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    /// Holds `openapi.json`.
    pub(crate) fn with(document: &Value) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("openapi.json", document);
        folder
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub(crate) fn write(&self, file: &str, content: impl ToString) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content.to_string()).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// `toolsmith` in this folder. The arguments are separated by spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolsmith"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command.env_remove("TOOLSMITH_API_KEY").env("NO_PROXY", "127.0.0.1");
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, arguments: &str, status: i32) -> Printed {
        finish(&mut self.command(arguments), status)
    }
}

#[derive(Debug)]
pub(crate) struct Printed {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Printed {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn reports(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }
}

#[track_caller]
pub(crate) fn finish(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{stdout}\n{stderr}");
    Printed { stdout, stderr }
}

/// Returns the server's host and port, and a thread that ends with the request's text.
pub(crate) fn answer_once(status: u16, body: impl ToString) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, body) = (listener.local_addr().unwrap().to_string(), body.to_string());
    let thread = thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        while stream.read_line(&mut request).unwrap() > 2 {}
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        stream.by_ref().take(length).read_to_string(&mut request).unwrap();
        let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
        write!(stream.get_mut(), "HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}").unwrap();
        request
    });
    (address, thread)
}
