//! A bounded cache whose values are never out of date, because their version is in their key.

use std::sync::Arc;
use std::time::Duration;

use moka::policy::EvictionPolicy;

#[derive(Clone)]
pub(crate) struct Cache<V>(moka::future::Cache<(String, String), V>);

impl<V: Clone + Send + Sync + 'static> Cache<V> {
    /// Holds values up to a total `weight` of `capacity`, each until unused for `idle`.
    pub(crate) fn new(capacity: u32, idle: Duration, weight: fn(&V) -> usize) -> Self {
        // A value heavier than the whole cache would be built anew for every call.
        let heaviest = capacity / 2;
        let cache = moka::future::Cache::builder()
            .max_capacity(capacity.into())
            .weigher(move |_, value| weight(value).try_into().unwrap_or(u32::MAX).min(heaviest))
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

    /// Callers who ask at once for the same version share one `build`.
    pub(crate) async fn get<E: Clone + Send + Sync + 'static>(
        &self,
        id: &str,
        version: impl ToString,
        build: impl Future<Output = Result<V, E>>,
    ) -> Result<V, E> {
        let key = (id.to_owned(), version.to_string());
        self.0.try_get_with(key, build).await.map_err(Arc::unwrap_or_clone)
    }

    pub(crate) async fn remove(&self, id: &str, version: &str) {
        self.0.invalidate(&(id.to_owned(), version.to_owned())).await;
        self.0.run_pending_tasks().await;
    }

    pub(crate) async fn remove_every_version(&self, id: &str) {
        let keys: Vec<_> = self.0.iter().map(|(key, _)| key).filter(|key| key.0 == id).collect();
        for key in keys {
            self.remove(id, &key.1).await;
        }
    }
}
