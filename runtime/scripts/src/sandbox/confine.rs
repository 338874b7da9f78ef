//! What holds on Linux even if a script takes over QuickJS: limits of CPU and memory, and no system
//! call but those that compute and use the pipe.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use rustix::process::{self, Resource, Rlimit};
use rustix::time::{ClockId, clock_gettime};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use crate::pipe::Launch;

/// Under load a script gets about a tenth of the CPU that a worker does.
const NICENESS: i32 = 10;
/// Room beside the script's own memory: for the answers on their way in, and for the stacks of the
/// threads that are still starting.
const SPARE_BYTES: u64 = 512 << 20;

/// The last two rows are for those threads, such as `#[tokio::main]`'s: they start, and then idle.
#[rustfmt::skip]
const ALLOWED: &[i64] = &[
    libc::SYS_brk, libc::SYS_munmap, libc::SYS_mremap, libc::SYS_madvise,
    libc::SYS_futex, libc::SYS_sched_yield, libc::SYS_restart_syscall,
    libc::SYS_clock_gettime, libc::SYS_gettimeofday, libc::SYS_getrandom,
    libc::SYS_exit, libc::SYS_exit_group, libc::SYS_getpid, libc::SYS_gettid,
    libc::SYS_rt_sigaction, libc::SYS_rt_sigprocmask, libc::SYS_rt_sigreturn, libc::SYS_sigaltstack,
    libc::SYS_rseq, libc::SYS_set_robust_list, libc::SYS_sched_getaffinity, libc::SYS_epoll_pwait,
    #[cfg(target_arch = "x86_64")] libc::SYS_epoll_wait,
];

pub(super) fn confine(launch: &Launch) -> Result<(), Box<dyn Error>> {
    // QuickJS stops a script first, and can then name its line.
    lower(Resource::Cpu, launch.cpu_seconds + 1)?;
    lower(Resource::Data, mapped_bytes() + 2 * launch.memory_bytes as u64 + SPARE_BYTES)?;
    lower(Resource::Core, 0)?;
    // It fails only for a process that is nicer already.
    let _ = process::setpriority_process(None, NICENESS);
    seccompiler::apply_filter_all_threads(&filter()?)?;
    Ok(())
}

pub(super) fn cpu_time() -> Option<Duration> {
    clock_gettime(ClockId::ProcessCPUTime).try_into().ok()
}

/// What counts against the limit of memory already. It may be far more than is in use: mimalloc maps
/// 1 GiB before `main`. Where the system does not tell, the limit is the lower for it.
fn mapped_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmData:"));
    line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok()).unwrap_or(0) << 10
}

fn lower(resource: Resource, limit: u64) -> rustix::io::Result<()> {
    let limit = Some(process::getrlimit(resource).maximum.map_or(limit, |most| most.min(limit)));
    process::setrlimit(resource, Rlimit { current: limit, maximum: limit })
}

/// Any other call fails and does not kill, since the C library looks for a time zone's file.
fn filter() -> Result<BpfProgram, BackendError> {
    let argument = |position, test, value: i32| {
        SeccompCondition::new(position, SeccompCmpArgLen::Dword, test, value as u64)
    };
    let not_executable = || argument(2, SeccompCmpOp::MaskedEq(libc::PROT_EXEC as u64), 0);
    // The limit of memory counts only private mappings that do not grow like a stack.
    let kind = (libc::MAP_SHARED | libc::MAP_GROWSDOWN | libc::MAP_ANONYMOUS) as u64;
    let counted = argument(3, SeccompCmpOp::MaskedEq(kind), libc::MAP_ANONYMOUS)?;
    let mut rules: BTreeMap<_, _> = ALLOWED.iter().map(|&call| (call, Vec::new())).collect();
    for (call, conditions) in [
        (libc::SYS_read, vec![argument(0, SeccompCmpOp::Eq, libc::STDIN_FILENO)?]),
        (libc::SYS_write, vec![argument(0, SeccompCmpOp::Eq, libc::STDOUT_FILENO)?]),
        (libc::SYS_mmap, vec![not_executable()?, counted]),
        (libc::SYS_mprotect, vec![not_executable()?]),
        // To abort, a process signals itself.
        (libc::SYS_tgkill, vec![argument(0, SeccompCmpOp::Eq, process::getpid().as_raw_pid())?]),
    ] {
        rules.insert(call, vec![SeccompRule::new(conditions)?]);
    }
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, refuse, SeccompAction::Allow, architecture)?.try_into()
}
