//! Plugs in `[auth.sign_in]`.

use std::sync::Arc;

use toolsmith_auth::KeyLookup;
use toolsmith_engine::{Authenticator, Secret, StartError};
use toolsmith_rest::{Client, RestApi};
use toolsmith_sign_in::{Examination, Lookup, Method, MethodConfig, SignInServer, Storage};
use toolsmith_tables::{Api, SignIn};

use super::Settings;
use super::settings::http::site;
use crate::edge::Endpoint;

pub(super) fn authenticator(
    api: &Api,
    settings: &Settings,
    endpoint: &Endpoint,
    method: Method,
) -> Result<Arc<dyn Authenticator>, StartError> {
    let kept = &endpoint.0.sign_ins;
    let storage = match kept.get() {
        Some(storage) => storage,
        None => {
            let opened = storage(api, settings)?;
            kept.get_or_init(|| opened)
        }
    };
    Ok(Arc::new(SignInServer::new(method, storage)?))
}

/// What judges a person's credential. It takes the app's authenticator, unless that has a sign-in
/// of its own.
pub(super) fn lookup(
    api: &Api,
    configured: Option<KeyLookup>,
    app: &mut Option<Arc<dyn Authenticator>>,
) -> Option<Lookup> {
    configured.map(Lookup::Api).or_else(|| {
        let app = app.take_if(|app| app.paths().is_empty() && app.challenge().is_none())?;
        Some(Lookup::App(app, api.credential.clone()))
    })
}

pub(super) fn method(
    api: &Api,
    settings: &Settings,
    sign_in: SignIn,
    rest: &RestApi,
    lookup: Option<Lookup>,
    client: &Client,
) -> Result<Method, StartError> {
    if settings.oauth(api)?.is_some() {
        return Err(StartError::new(
            "both `[auth.oauth]` and the sign-in say where clients get their tokens: remove one",
        ));
    }
    if settings.key()?.is_some() {
        return Err(StartError::new(
            "people who sign in act as themselves, so the server needs no key: remove --api-key \
             (TOOLSMITH_API_KEY)",
        ));
    }
    let site = site(&api.http, settings)?;
    let (public_url, resource) = site.public_base().zip(site.resource()).ok_or_else(|| {
        StartError::new(
            "signing in needs `public_url` (--public-url), unless the program listens on loopback",
        )
    })?;
    Method::new(MethodConfig {
        api,
        sign_in,
        client_secret: settings.sign_in.secret()?,
        issuer: settings.sign_in.sign_in_issuer.clone(),
        public_url: public_url.to_owned(),
        resource,
        rest: rest.clone(),
        lookup,
        client: client.clone(),
    })
}

/// Where the settings say that sign-ins are kept.
enum Place<'a> {
    Folder(&'a std::path::Path, Option<Secret>),
    #[cfg_attr(not(feature = "redis"), expect(dead_code, reason = "only the Redis store reads it"))]
    Redis {
        url: Secret,
        key: Secret,
    },
}

fn place(settings: &Settings) -> Result<Place<'_>, StartError> {
    let key = Secret::given("confirm-key", &settings.confirm_key, &settings.confirm_key_file)?;
    let redis_url = Secret::given("redis-url", &settings.redis_url, &settings.redis_url_file)?;
    Err(StartError::new(match (&settings.sign_in.data, redis_url, key) {
        (Some(folder), None, key) => return Ok(Place::Folder(folder, key)),
        (None, Some(url), Some(key)) => return Ok(Place::Redis { url, key }),
        (None, Some(_), None) => {
            "sign-ins in Redis need a key that the replicas share: set TOOLSMITH_CONFIRM_KEY"
        }
        (None, None, _) => "sign-ins need a store: give --data DIR or, for replicas, --redis-url",
        (Some(_), Some(_), _) => "sign-ins have one store: give only one of --data and --redis-url",
    }))
}

#[cfg_attr(not(feature = "redis"), expect(unused_variables))]
fn storage(api: &Api, settings: &Settings) -> Result<Storage, StartError> {
    match place(settings)? {
        Place::Folder(folder, key) => {
            let storage = Storage::in_folder(folder, key.as_ref())?;
            let shared = settings.files.as_ref().and_then(|files| files.canonicalize().ok());
            if shared
                .zip(folder.canonicalize().ok())
                .is_some_and(|(shared, data)| data.starts_with(shared))
            {
                return Err(StartError::new(
                    "--data is within --files, where callers could read its key",
                ));
            }
            Ok(storage)
        }
        #[cfg(feature = "redis")]
        Place::Redis { url, key } => Storage::in_redis(&url, &format!("{}-mcp", api.name), &key),
        #[cfg(not(feature = "redis"))]
        Place::Redis { .. } => Err(StartError::missing_feature("--redis-url", "redis")),
    }
}

/// Checks a sign-in's settings, and what it needs of the API. It leaves the store alone, since a
/// server may have it open. `None` if people do not sign in.
#[doc(hidden)]
pub async fn examine_sign_in(
    api: &Api,
    settings: &Settings,
) -> Result<Option<Examination>, StartError> {
    let Some(sign_in) = settings.sign_in.over(api)? else { return Ok(None) };
    let client = Client::new(settings)?;
    let rest = RestApi::new(api, settings.rest(api)?, &client)?;
    let timeout = toolsmith_engine::Engine::new(settings.engine(api)?)?.limits().timeout();
    let lookup = settings
        .lookup(api)
        .map(|config| Lookup::Api(KeyLookup { config, rest: rest.clone(), timeout }));
    let mut examination = method(api, settings, sign_in, &rest, lookup, &client)?.examine().await;
    let remedy = "give the server one store, and give this command the same flag";
    let fault = place(settings).err().map(|why| (why.to_string(), remedy));
    examination.fault = examination.fault.or(fault);
    Ok(Some(examination))
}
