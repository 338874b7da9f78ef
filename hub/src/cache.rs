//! A bounded cache whose values are never out of date, because each is asked for by its version.

use std::sync::Arc;
use std::time::Duration;

use moka::ops::compute::Op;
use moka::policy::EvictionPolicy;

use crate::error::Error;

/// Holds one version for each id.
#[derive(Clone)]
pub(crate) struct Cache<V>(moka::future::Cache<String, (Arc<str>, V)>);

impl<V: Clone + Send + Sync + 'static> Cache<V> {
    /// Holds values up to a total `weight` of `capacity`, each until unused for `idle`.
    pub(crate) fn new(capacity: u32, idle: Duration, weight: fn(&V) -> usize) -> Self {
        // A value heavier than the whole cache would be built anew for every call.
        let heaviest = capacity.div_ceil(2);
        let cache = moka::future::Cache::builder()
            .max_capacity(capacity.into())
            .weigher(move |_, (_, value)| {
                weight(value).try_into().unwrap_or(u32::MAX).min(heaviest)
            })
            .eviction_policy(EvictionPolicy::lru())
            .time_to_idle(idle)
            .build();
        // The cache drops idle values only while it is in use.
        let swept = cache.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(idle / 2).await;
                swept.run_pending_tasks().await;
            }
        });
        Self(cache)
    }

    /// The value, if it is here at this version.
    pub(crate) async fn held(&self, id: &str, version: &str) -> Option<V> {
        self.0.get(id).await.filter(|(held, _)| **held == *version).map(|(_, value)| value)
    }

    /// Callers who ask at once for the same version share one `build`.
    pub(crate) async fn get<E: From<Error> + Send + Sync + 'static>(
        &self,
        id: &str,
        version: impl ToString,
        build: impl Future<Output = Result<V, E>>,
    ) -> Result<V, E> {
        let version = version.to_string();
        if let Some(value) = self.held(id, &version).await {
            return Ok(value);
        }
        // Under the id's own lock, which holds up no other id.
        let compute = self.0.entry_by_ref(id).and_try_compute_with(async |held| {
            match held.filter(|held| *held.value().0 == *version) {
                Some(_) => Ok::<_, E>(Op::Nop),
                None => Ok(Op::Put((version.as_str().into(), build.await?))),
            }
        });
        let entry = Box::pin(compute).await?.into_entry();
        self.0.run_pending_tasks().await;
        Ok(entry.ok_or_else(|| Error::internal("a cache kept no value"))?.into_value().1)
    }

    pub(crate) async fn remove(&self, id: &str) {
        self.0.invalidate(id).await;
        self.0.run_pending_tasks().await;
    }

    pub(crate) async fn remove_where(&self, is_unwanted: impl Fn(&V) -> bool) {
        let unwanted = self.0.iter().filter(|(_, (_, value))| is_unwanted(value));
        for id in Vec::from_iter(unwanted.map(|(id, _)| id)) {
            self.0.invalidate(&*id).await;
        }
    }

    pub(crate) async fn remove_ids(&self, is_unwanted: impl Fn(&str) -> bool) {
        let ids: Vec<_> = self.0.iter().map(|(id, _)| id).filter(|id| is_unwanted(id)).collect();
        for id in ids {
            self.remove(&id).await;
        }
    }
}
