//! The one list of limits. The config's `[limits]`, the tables, the flags and the values in force
//! are all made from it.

/// Calls `$then!` with the given tokens in braces, followed by every limit: its help, its name, its
/// type in the config (`u64` if 0 is allowed), its default, its variable and its unit.
#[doc(hidden)]
#[macro_export]
macro_rules! each_limit {
    ($then:ident! { $($given:tt)* }) => {
        $then! {
            { $($given)* }
            /// Reads a minute for each credential [default: no limit]
            reads_per_minute: NonZeroU64 = 0, "TOOLSMITH_READS_PER_MINUTE", "COUNT";
            /// Writes and deletes a minute for each credential [default: no limit]
            writes_per_minute: NonZeroU64 = 0, "TOOLSMITH_WRITES_PER_MINUTE", "COUNT";
            /// The time that the API has for a call [default: 30]
            timeout_seconds: NonZeroU64 = 30, "TOOLSMITH_TIMEOUT_SECONDS", "SECONDS";
            /// The time that a client has for a request's head, and again for its body [default: 30]
            receive_seconds: NonZeroU64 = 30, "TOOLSMITH_RECEIVE_SECONDS", "SECONDS";
            /// The size of an MCP request [default: 16 MiB]
            request_bytes: NonZeroU64 = 16 << 20, "TOOLSMITH_REQUEST_BYTES", "BYTES";
            /// The size of an API's answer, decompressed [default: 32 MiB]
            answer_bytes: NonZeroU64 = 32 << 20, "TOOLSMITH_ANSWER_BYTES", "BYTES";
            /// The size of a result; 0 for no limit [default: 64 KiB]
            result_bytes: u64 = 64 << 10, "TOOLSMITH_RESULT_BYTES", "BYTES";
            /// The size of a result's images; 0 for no limit [default: 1 MiB]
            image_bytes: u64 = 1 << 20, "TOOLSMITH_IMAGE_BYTES", "BYTES";
            /// The size of the files that one call or script reads from --files, and of those that it writes [default: 64 MiB]
            file_bytes: NonZeroU64 = 64 << 20, "TOOLSMITH_FILE_BYTES", "BYTES";
            /// The MCP requests served at once; more get 503 [default: 1024]
            calls_in_flight: NonZeroU64 = 1024, "TOOLSMITH_CALLS_IN_FLIGHT", "COUNT";
            /// The time that a script has [default: 60]
            script_seconds: NonZeroU64 = 60, "TOOLSMITH_SCRIPT_SECONDS", "SECONDS";
            /// The CPU time that a script has [default: 5]
            script_cpu_seconds: NonZeroU64 = 5, "TOOLSMITH_SCRIPT_CPU_SECONDS", "SECONDS";
            /// The memory that a script has [default: 128 MiB]
            script_memory_bytes: NonZeroU64 = 128 << 20, "TOOLSMITH_SCRIPT_MEMORY_BYTES", "BYTES";
            /// The calls that a script may make, each page counted [default: 500]
            script_calls: NonZeroU64 = 500, "TOOLSMITH_SCRIPT_CALLS", "COUNT";
            /// A script's calls that are sent at once; more wait [default: 8]
            script_calls_at_once: NonZeroU64 = 8, "TOOLSMITH_SCRIPT_CALLS_AT_ONCE", "COUNT";
            /// The scripts that run at once, of which one caller gets at most half [default: 8]
            scripts_running: NonZeroU64 = 8, "TOOLSMITH_SCRIPTS_RUNNING", "COUNT";
        }
    };
}

macro_rules! limits_row {
    ({} $($(#[$help:meta])* $name:ident: $kind:ident = $default:expr, $variable:literal, $unit:literal;)*) => {
        row! {
            /// The limits that the config sets.
            struct Limits {
                $($name: Option<u64>,)*
            }
        }
    };
}

each_limit!(limits_row! {});
