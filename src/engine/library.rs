//! What each client library calls its settings, so that a fix can be pasted.

use crate::model::{PoolReport, title::family};

pub struct Library {
    names: &'static [&'static str],
    pub max: &'static str,
    pub min_idle: Option<&'static str>,
    pub max_idle: Option<&'static str>,
    pub max_wait: Option<&'static str>,
    /// The setting that retires idle connections, with what else it takes to reach all of them.
    pub idle_limit: &'static str,
    /// How its users return a connection on every path.
    pub release: &'static str,
    pub is_redis: bool,
    /// It tests a connection's socket before use, so no caller meets one that was closed.
    pub reconnects_quietly: bool,
}

const GENERIC: Library = Library {
    names: &[],
    max: "max",
    min_idle: Some("min_idle"),
    max_idle: Some("max_idle"),
    max_wait: Some("the wait limit"),
    idle_limit: "the pool's idle limit",
    release: "in a finally block or its like",
    is_redis: true,
    reconnects_quietly: false,
};

const COMMONS: Library = Library {
    names: &["jedis", "lettuce", "commons-pool2"],
    max: "maxTotal",
    min_idle: Some("minIdle"),
    max_idle: Some("maxIdle"),
    max_wait: Some("maxWait"),
    idle_limit: "minEvictableIdleDuration (checked every timeBetweenEvictionRuns)",
    release: "with try-with-resources",
    ..GENERIC
};

macro_rules! spring {
    ($name:literal, $prefix:literal, $before_evictor:literal, $after_evictor:literal) => {
        Library {
            names: &[$name],
            max: concat!($prefix, ".pool.max-active"),
            min_idle: Some(concat!($prefix, ".pool.min-idle")),
            max_idle: Some(concat!($prefix, ".pool.max-idle")),
            max_wait: Some(concat!($prefix, ".pool.max-wait")),
            idle_limit: concat!(
                $before_evictor,
                $prefix,
                ".pool.time-between-eviction-runs",
                $after_evictor
            ),
            release: "by closing each RedisConnection and Cursor with try-with-resources",
            ..GENERIC
        }
    };
    (jedis, $name:literal, $prefix:literal) => {
        spring!($name, $prefix, "", "")
    };
    // Unlike Jedis's, this evictor tests nothing and waits for 30 idle minutes.
    (lettuce, $name:literal, $prefix:literal) => {
        spring!($name, $prefix, "minEvictableIdleDuration (set in code, and checked every ", ")")
    };
}

const REDISSON: Library = Library {
    names: &["redisson"],
    max: "connectionPoolSize",
    min_idle: Some("connectionMinimumIdleSize"),
    max_idle: None,
    max_wait: None,
    idle_limit: "idleConnectionTimeout (pingConnectionInterval tests those that it keeps)",
    reconnects_quietly: true,
    ..GENERIC
};

macro_rules! redisson {
    ($role:literal) => {
        Library {
            max: concat!($role, "ConnectionPoolSize"),
            min_idle: Some(concat!($role, "ConnectionMinimumIdleSize")),
            ..REDISSON
        }
    };
}

const GO_REDIS: Library = Library {
    names: &["go-redis"],
    max: "PoolSize",
    min_idle: Some("MinIdleConns"),
    max_idle: Some("MaxIdleConns"),
    max_wait: Some("PoolTimeout"),
    idle_limit: "ConnMaxIdleTime",
    release: "with defer conn.Close()",
    reconnects_quietly: true,
    ..GENERIC
};

const LIBRARIES: &[Library] = &[
    COMMONS,
    spring!(jedis, "spring-jedis", "spring.data.redis.jedis"),
    spring!(lettuce, "spring-lettuce", "spring.data.redis.lettuce"),
    spring!(jedis, "spring2-jedis", "spring.redis.jedis"),
    spring!(lettuce, "spring2-lettuce", "spring.redis.lettuce"),
    REDISSON,
    Library {
        names: &["hikaricp"],
        max: "maximumPoolSize",
        min_idle: Some("minimumIdle"),
        max_idle: None,
        max_wait: Some("connectionTimeout"),
        idle_limit: "idleTimeout (keepaliveTime tests those that it keeps)",
        is_redis: false,
        ..COMMONS
    },
    Library {
        names: &["druid"],
        max: "maxActive",
        max_idle: None,
        idle_limit: "minEvictableIdleTimeMillis (keepAlive tests those that it keeps)",
        is_redis: false,
        ..COMMONS
    },
    GO_REDIS,
    Library {
        names: &["redigo"],
        max: "MaxActive",
        min_idle: None,
        max_idle: Some("MaxIdle"),
        max_wait: Some("the deadline of GetContext"),
        idle_limit: "IdleTimeout",
        release: "with defer conn.Close()",
        ..GENERIC
    },
    Library {
        names: &["database/sql"],
        max: "SetMaxOpenConns",
        min_idle: None,
        max_idle: Some("SetMaxIdleConns"),
        max_wait: Some("the context's deadline"),
        idle_limit: "SetConnMaxIdleTime",
        release: "with defer rows.Close() and defer tx.Rollback()",
        is_redis: false,
        ..GENERIC
    },
    Library { names: &["sql"], is_redis: false, ..GENERIC },
    Library {
        names: &["redis-py", "valkey-py"],
        max: "max_connections",
        min_idle: None,
        max_idle: None,
        max_wait: Some("timeout (of BlockingConnectionPool)"),
        idle_limit: "health_check_interval",
        release: "with a with block, or pool.release() under finally",
        reconnects_quietly: true,
        ..GENERIC
    },
    Library {
        names: &["node-redis"],
        max: "maximum",
        min_idle: Some("minimum"),
        max_idle: None,
        max_wait: Some("acquireTimeout"),
        idle_limit: "cleanupDelay (pingInterval tests those that it keeps)",
        release: "by making sure that every execute() callback settles",
        ..GENERIC
    },
    Library {
        names: &["generic-pool"],
        min_idle: Some("min"),
        max_idle: None,
        max_wait: Some("acquireTimeoutMillis"),
        idle_limit: "idleTimeoutMillis (checked every evictionRunIntervalMillis, which is off by default)",
        release: "with pool.use(), or pool.release() under finally",
        ..GENERIC
    },
    Library {
        names: &["deadpool"],
        max: "max_size",
        min_idle: None,
        max_idle: None,
        max_wait: Some("timeouts.wait"),
        idle_limit: "a task that calls Pool::retain",
        release: "by dropping its guard",
        ..GENERIC
    },
    Library {
        names: &["bb8", "r2d2"],
        max: "max_size",
        max_idle: None,
        max_wait: Some("connection_timeout"),
        idle_limit: "idle_timeout",
        release: "by dropping its guard",
        ..GENERIC
    },
];

impl Library {
    pub fn of(report: &PoolReport) -> &'static Self {
        let library = Self::named(report.library.as_deref());
        if library.names == REDISSON.names {
            redisson_role(&report.name)
        } else if library.names == GO_REDIS.names && report.max_wait_seconds == Some(0.0) {
            // Only this lower cap makes go-redis refuse at once, and PoolTimeout has no say in that.
            &Library { max: "MaxActiveConns (and PoolSize)", max_wait: None, ..GO_REDIS }
        } else {
            library
        }
    }

    fn named(name: Option<&str>) -> &'static Self {
        let matches = |library: &&Self| {
            name.is_some_and(|name| library.names.iter().any(|own| own.eq_ignore_ascii_case(name)))
        };
        LIBRARIES.iter().find(matches).unwrap_or(&GENERIC)
    }
}

/// Each role has settings of its own. The agent, and OpenTelemetry's, tell it in the pool's name.
fn redisson_role(pool: &str) -> &'static Library {
    let name = family(pool);
    if name.ends_with(".pubsub") || name.starts_with("subscription-") {
        &redisson!("subscription")
    } else if name.ends_with(".replica") {
        &redisson!("slave")
    } else if name != pool {
        &redisson!("master")
    } else {
        &REDISSON
    }
}

#[cfg(test)]
mod tests {
    use super::{Library, PoolReport};

    #[test]
    fn the_size_is_named_as_the_setting_that_limits_this_pool() {
        for (library, name, max_wait_seconds, setting) in [
            ("redisson", "Carts", None, "connectionPoolSize"),
            ("redisson", "Carts@10.0.0.1:7000", None, "masterConnectionPoolSize"),
            ("redisson", "Carts.replica@10.0.0.2:7000", None, "slaveConnectionPoolSize"),
            (
                "redisson",
                "Carts.replica.pubsub@10.0.0.2:7000",
                None,
                "subscriptionConnectionPoolSize",
            ),
            ("redisson", "subscription-10.0.0.1:7000", None, "subscriptionConnectionPoolSize"),
            ("go-redis", "carts", Some(6.0), "PoolSize"),
            ("go-redis", "carts", Some(0.0), "MaxActiveConns (and PoolSize)"),
            ("spring-jedis", "carts", None, "spring.data.redis.jedis.pool.max-active"),
            ("spring2-lettuce", "carts", None, "spring.redis.lettuce.pool.max-active"),
        ] {
            let (name, library) = (name.into(), Some(library.into()));
            let report = PoolReport { name, library, max_wait_seconds, ..PoolReport::default() };
            assert_eq!(Library::of(&report).max, setting);
        }
    }

    #[test]
    fn an_idle_limit_comes_with_the_setting_without_which_it_misses_connections() {
        for (library, retires, also) in [
            ("jedis", "minEvictableIdleDuration", "timeBetweenEvictionRuns"),
            ("spring-lettuce", "minEvictableIdleDuration", "time-between-eviction-runs"),
            ("redisson", "idleConnectionTimeout", "pingConnectionInterval"),
            ("HikariCP", "idleTimeout", "keepaliveTime"),
            ("druid", "minEvictableIdleTimeMillis", "keepAlive"),
            ("node-redis", "cleanupDelay", "pingInterval"),
            ("generic-pool", "idleTimeoutMillis", "evictionRunIntervalMillis"),
        ] {
            let advice = Library::named(Some(library)).idle_limit;
            assert!(advice.starts_with(retires) && advice.contains(also), "{library}: {advice}");
        }
    }
}
