use std::{fs, process::Command};

use super::{Program, Redis, project_path, scratch};

/// The app in `tests/apps`: ordinary requests on a real Jedis pool, and a fault to switch on.
pub struct JedisApp {
    pub program: Program,
}

impl JedisApp {
    /// `options` are like `scenario=leak`; see `Options.java` and `Scenario.java`.
    pub fn start(redis: &Redis, poolscope_url: &str, options: &[&str]) -> Self {
        let run = project_path("tests/apps/run");
        // Apart from the start, so that a first build does not eat into the test's deadlines.
        assert!(Command::new(&run).status().unwrap().success(), "tests/apps does not build");
        let dir = scratch();
        let mut command = Command::new(run);
        command.current_dir(&dir).arg("switch=fault").arg(format!("redis={}", redis.address()));
        command.arg(format!("poolscope={poolscope_url}")).args(options);
        Self { program: Program::start(&mut command, dir) }
    }

    pub fn begin_fault(&self) {
        fs::write(self.program.dir.path().join("fault"), "").unwrap();
    }
}
