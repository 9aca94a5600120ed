//! The filters that the lists share.

use utoipa::IntoParams;

use crate::{
    engine::view::{PoolFilter, allows},
    http::{ApiError, Params},
    model::{Finding, Kind, Labels, Name, Severity},
};

/// Exact matches. An empty parameter is as good as none.
#[derive(Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    #[param(value_type = Option<String>)]
    pub app: Option<Name>,
    /// All of the app's labels, as `namespace=prod,team=shop`; `-` for an app with none.
    #[param(value_type = Option<String>)]
    pub labels: Option<Labels>,
    #[param(value_type = Option<String>)]
    pub process: Option<Name>,
    #[param(value_type = Option<String>)]
    pub pool: Option<Name>,
    #[param(value_type = Option<String>)]
    pub server: Option<Name>,
    #[param(ignore)]
    pub kind: Option<Kind>,
    #[param(ignore)]
    pub severity: Option<Severity>,
}

/// A route's query, as names and values.
pub type Pairs = Params<Vec<(String, Name)>>;

impl Filter {
    /// `known` lists all parameters of the route.
    pub(super) fn read(Params(pairs): Pairs, known: &[&str]) -> Result<Self, ApiError> {
        let mut filter = Self::default();
        for (key, value) in pairs.into_iter().filter(|(_, value)| !value.is_empty()) {
            let refuse = |problem: &str| ApiError {
                field: Some(key.clone()),
                ..ApiError::bad_request(format!("{key}: {problem}"))
            };
            // A misspelt filter would otherwise look like one that matches everything.
            if !known.contains(&key.as_str()) {
                return Err(refuse(&format!("unknown parameter; there are {}", known.join(", "))));
            }
            let repeated = match key.as_str() {
                "app" => filter.app.replace(value).is_some(),
                "process" => filter.process.replace(value).is_some(),
                "pool" => filter.pool.replace(value).is_some(),
                "server" => filter.server.replace(value).is_some(),
                "labels" => {
                    let labels = labels(&value).ok_or_else(|| refuse("write them as a=1,b=2"))?;
                    filter.labels.replace(labels).is_some()
                }
                "kind" => {
                    let kind = value.parse().map_err(|_| refuse("there is no such kind"))?;
                    filter.kind.replace(kind).is_some()
                }
                "severity" => {
                    let unknown = |_| refuse("expected info, warning or critical");
                    filter.severity.replace(value.parse().map_err(unknown)?).is_some()
                }
                _ => false,
            };
            if repeated {
                return Err(refuse("given more than once"));
            }
        }
        Ok(filter)
    }
}

fn labels(text: &str) -> Option<Labels> {
    let mut labels: Vec<(Name, Name)> = Vec::new();
    for piece in text.split(',').filter(|_| text != "-") {
        match piece.split_once('=') {
            Some((name, value)) => labels.push((name.trim().into(), value.into())),
            // The comma was part of a value.
            None => labels.last_mut()?.1.extend([",", piece]),
        }
    }
    Some(labels.into_iter().collect())
}

impl Filter {
    pub fn pools(&self) -> PoolFilter {
        PoolFilter {
            app: self.app.clone(),
            labels: self.labels.clone(),
            process: self.process.clone(),
            pool: self.pool.clone(),
            server: self.server.clone(),
        }
    }

    pub fn allows_app(&self, app: Option<&Name>, labels: &Labels) -> bool {
        allows(&self.app, app) && allows(&self.labels, Some(labels))
    }

    /// A finding also matches through a pool that suffers from it.
    pub fn allows_finding(&self, finding: &Finding) -> bool {
        let allows_pool =
            |app, labels, pool| self.allows_app(app, labels) && allows(&self.pool, pool);
        let has = |process: &Name| {
            finding.process.as_ref() == Some(process) || finding.processes.contains(process)
        };
        let mut victims = finding.victims.iter();
        (allows_pool(finding.app.as_ref(), &finding.labels, finding.pool.as_ref())
            || victims.any(|pool| allows_pool(Some(&pool.app), &pool.labels, Some(&pool.pool))))
            && self.process.as_ref().is_none_or(has)
            && allows(&self.server, finding.server.as_ref())
            && allows(&self.kind, Some(&finding.kind))
            && allows(&self.severity, Some(&finding.severity))
    }
}
