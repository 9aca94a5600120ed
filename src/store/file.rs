//! Opening the database file without ever harming it.

use std::{
    fs::{DirBuilder, File, TryLockError},
    io,
    os::unix::fs::DirBuilderExt,
    path::Path,
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, config::DbConfig};

pub const FILE_NAME: &str = "poolscope.db";
const LOCK_NAME: &str = "poolscope.lock";
/// "pscp", in the file's header.
const APPLICATION_ID: i64 = 0x7073_6370;
/// Each takes the format from its index to the next. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("format-1.sql")];
const FORMAT: i64 = MIGRATIONS.len() as i64;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("another poolscope is using this folder; give each its own --data-dir")]
    InUse,
    #[error("it is damaged ({0}) and is left as it is; move it away and restart")]
    Damaged(String),
    #[error("it is not poolscope's and is left as it is; move it away and restart")]
    Foreign,
    #[error(
        "it has format {0}, newer than this poolscope's {FORMAT}, and is left as it is; upgrade poolscope, or move it away and restart"
    )]
    Newer(i64),
    /// Its firing incidents were not taken up, so writing later would double them.
    #[error("it cannot be read ({0}); mend that and restart")]
    Unread(String),
    #[error("{0}")]
    Disk(String),
}

impl Fault {
    /// Whether trying again could do harm.
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Disk(_))
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Disk(error.to_string())
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Disk(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a record cannot be read: {error}"))
    }
}

/// Claims the folder until the file is dropped or the process dies.
pub fn lock(folder: &Path) -> Result<File, Fault> {
    DirBuilder::new().mode(0o700).recursive(true).create(folder)?;
    let file = File::options().create(true).append(true).open(folder.join(LOCK_NAME))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Fault::InUse),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Opens the file, and writes to it only if it is empty or of an older format.
pub fn open(path: &Path) -> Result<Connection, Fault> {
    // The default rollback journal, unlike WAL, can be read on a full or read-only disk.
    let mut db = Connection::open(path)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.busy_timeout(Duration::from_secs(1))?;
    let format = format(&db)?;
    db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA cache_size = -1024")?;
    if format == 0 {
        db.pragma_update(None, "auto_vacuum", "FULL")?;
    }
    if format < FORMAT {
        let upgrade = db.transaction()?;
        for migration in &MIGRATIONS[format as usize..] {
            upgrade.execute_batch(migration)?;
        }
        upgrade.pragma_update(None, "application_id", APPLICATION_ID)?;
        upgrade.pragma_update(None, "user_version", FORMAT)?;
        upgrade.commit()?;
    }
    Ok(db)
}

fn format(db: &Connection) -> Result<i64, Fault> {
    let number = |query| db.query_row(query, [], |row| row.get::<_, i64>(0));
    let tables = number("SELECT count(*) FROM sqlite_schema")?;
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (0, 0) if tables == 0 => Ok(0),
        (APPLICATION_ID, format @ 1..=FORMAT) => Ok(format),
        (APPLICATION_ID, format) if format > FORMAT => Err(Fault::Newer(format)),
        _ => Err(Fault::Foreign),
    }
}

/// Reads every page.
pub fn verify(db: &Connection) -> Result<(), Fault> {
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Fault::Damaged(verdict.replace('\n', " "))) }
}

/// For `poolscope check`: whether history could be kept in `folder`. It leaves no database behind.
pub fn check(folder: &Path) -> Result<(), Fault> {
    let path = folder.join(FILE_NAME);
    if path.exists() {
        let db = Connection::open_with_flags(&path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        format(&db)?;
        verify(&db)?;
        File::options().append(true).open(&path)?;
    }
    // Made by another user than the one who serves, a folder or lock file would shut that one out.
    let claimed = File::open(folder.join(LOCK_NAME)).map(|file| file.try_lock_shared());
    if matches!(claimed, Ok(Err(TryLockError::WouldBlock))) {
        return Err(Fault::InUse);
    }
    let existing = folder.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    let trial = existing.join(format!(".poolscope-check-{}", std::process::id()));
    let written = std::fs::write(&trial, [0; 4096]);
    let _ = std::fs::remove_file(&trial);
    Ok(written?)
}
