use std::{io::Write, net::TcpStream, path::PathBuf, process::Command};

use super::{Program, free_port, project_path, scratch};

pub struct Redis {
    pub program: Program,
    pub port: u16,
}

/// A client that sends these lines and never reads.
pub fn client(redis: &Redis, lines: &str) -> TcpStream {
    let mut stream = TcpStream::connect(redis.address()).unwrap();
    stream.write_all(lines.as_bytes()).unwrap();
    stream
}

/// Redis 6.2, 7.0 and 8, and Valkey.
pub fn redis_versions() -> [PathBuf; 4] {
    [
        project_path(".tools/redis-6.2/bin/redis-server"),
        "redis-server".into(),
        project_path(".tools/redis-8/bin/redis-server"),
        project_path(".tools/valkey/bin/valkey-server"),
    ]
}

impl Redis {
    pub fn start(options: &[&str]) -> Self {
        Self::start_on("redis-server".into(), free_port(), options)
    }

    pub fn start_on(binary: PathBuf, port: u16, options: &[&str]) -> Self {
        let dir = scratch();
        let mut command = Command::new(binary);
        command.current_dir(&dir).args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--port",
            &port.to_string(),
        ]);
        let mut program = Program::start(command.args(options), dir);
        program.wait_for_port(port);
        Self { program, port }
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address())
    }

    pub fn connect(&self) -> redis::Connection {
        redis::Client::open(self.url()).unwrap().get_connection().unwrap()
    }
}
