use std::{
    fs::{self, File},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

pub use rustix::process::Signal;
use tempfile::TempDir;
use tokio::net::TcpSocket;

/// A child process with a scratch folder, which also holds its output.
pub struct Program {
    pub child: Child,
    pub dir: TempDir,
}

impl Program {
    pub fn start(command: &mut Command, dir: TempDir) -> Self {
        let log = File::create(dir.path().join("output.log")).unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap_or_else(|error| {
                panic!("{:?}: {error}; run scripts/setup", command.get_program())
            });
        Self { child, dir }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.dir.path().join("output.log")).unwrap_or_default())
            .into()
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    pub fn wait_for_port(&mut self, port: u16) {
        eventually(&format!("port {port} to open"), || {
            assert_eq!(self.child.try_wait().unwrap(), None, "it exited:\n{}", self.output());
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let output = self.output();
            let lines: Vec<_> = output.lines().collect();
            eprintln!(
                "--- output of process {}\n{}",
                self.child.id(),
                lines[lines.len().saturating_sub(20)..].join("\n")
            );
        }
    }
}

pub fn scratch() -> TempDir {
    tempfile::tempdir().unwrap()
}

/// A path in the checkout.
pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Below the range of outgoing ports, so that no client takes it before the server binds it.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let offset = std::process::id()
            .wrapping_mul(211)
            .wrapping_add(TAKEN.fetch_add(1, Ordering::Relaxed));
        let port = 10_000 + (offset % 12_000) as u16;
        // Does not listen: a child that another thread is starting would hold the socket, and answer.
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        if socket.bind(([127, 0, 0, 1], port).into()).is_ok() {
            return port;
        }
    }
}

/// Polls until `check` gives a value.
#[track_caller]
pub fn eventually<T>(what: &str, check: impl FnMut() -> Option<T>) -> T {
    within(Duration::from_secs(90), what, check)
}

#[track_caller]
pub fn within<T>(limit: Duration, what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(start.elapsed() < limit, "gave up waiting for {what}");
        std::thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(500)),
        );
    }
}
