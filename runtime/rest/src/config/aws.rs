//! Who signs for AWS, and for which service and region.

use url::Url;

use super::AwsConfig;
use crate::credentials::AwsIdentity;
use toolsmith_engine::{Secret, StartError};
use toolsmith_tables::{Api, AwsSigning};

const NEEDS_KEYS: &str = "AWS Signature V4 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

/// `None` unless something asks for signatures: many shells hold AWS keys for other purposes.
pub(super) fn identity(
    api: &Api,
    settings: &AwsConfig,
    base_url: &str,
) -> Result<Option<AwsIdentity>, StartError> {
    if api.security.aws.is_none() && settings.service.is_none() {
        return Ok(None);
    }
    let config = api.security.aws.clone().unwrap_or(AwsSigning::EMPTY);
    let service = settings.service.as_deref().or(config.service.get());
    let text = |flag, secret| -> Result<_, StartError> {
        Ok(Secret::given(flag, secret, &None)?.map(|secret| secret.expose().to_owned()))
    };
    let (access_key_id, secret_access_key) = match (
        text("aws-access-key-id", &settings.access_key_id)?,
        text("aws-secret-access-key", &settings.secret_access_key)?,
    ) {
        (Some(id), Some(secret)) => (id, secret),
        // Only the document asks, and it may offer other schemes too.
        (None, None) if service.is_none() => {
            tracing::warn!(target: toolsmith_engine::LOG_TARGET, "requests are not signed: {NEEDS_KEYS}");
            return Ok(None);
        }
        _ => return Err(StartError::new(NEEDS_KEYS)),
    };
    let hosts = [Endpoint::of(base_url), Endpoint::of(&api.server)];
    // A host of AWS's own that names no service that we know is not API Gateway's either.
    let guessed = match hosts.iter().flatten().next() {
        Some(endpoint) => endpoint.service,
        None => config.is_gateway.then_some("execute-api"),
    };
    let service = service.or(guessed).ok_or_else(|| {
        StartError::new(
            "the API's host name does not say which AWS service it is: give --aws-service",
        )
    })?;
    let given = settings.region.as_deref().filter(|region| !region.is_empty());
    let named = hosts.iter().flatten().find_map(|endpoint| endpoint.region.as_deref());
    let region = given.or(config.region.get()).or(named);
    let region = region.ok_or_else(|| StartError::new("AWS Signature V4 needs --aws-region"))?;
    if let Some(called) = hosts[0].as_ref().and_then(|endpoint| endpoint.region.as_deref())
        && called != region
    {
        tracing::warn!(target: toolsmith_engine::LOG_TARGET, "requests are signed for {region}, though the API's host is in {called}");
    }
    Ok(Some(AwsIdentity {
        access_key_id,
        secret_access_key,
        session_token: text("aws-session-token", &settings.session_token)?,
        service: service.to_owned(),
        region: region.to_owned(),
    }))
}

/// What the host name of one of AWS's own endpoints says.
struct Endpoint {
    service: Option<&'static str>,
    region: Option<String>,
}

impl Endpoint {
    fn of(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        let host = url.host_str()?;
        let suffixes = [".amazonaws.com", ".amazonaws.com.cn", ".api.aws", ".on.aws"];
        let rest = suffixes.into_iter().find_map(|suffix| host.strip_suffix(suffix))?;
        let mut labels: Vec<&str> =
            rest.split('.').filter(|label| !matches!(*label, "dualstack" | "vpce")).collect();
        // S3's older hosts join the two with a dash.
        if let Some(region) = labels.last()?.strip_prefix("s3-").filter(|rest| is_region(rest)) {
            labels.pop();
            labels.extend(["s3", region]);
        }
        let (label, region) = match labels[..] {
            [.., label, region] if is_region(region) => (label, Some(region)),
            // Before `s3` stands a bucket, whose name may look like a region's.
            [.., region, label] if is_region(region) && label != "s3" => (label, Some(region)),
            [.., label] => (label, None),
            [] => return None,
        };
        let service = signing_name(label.trim_end_matches("-fips"));
        let is_global = service.is_some() && host.ends_with(".amazonaws.com");
        let region = region.or(is_global.then_some("us-east-1")).map(str::to_owned);
        Some(Self { service, region })
    }
}

/// Such as `eu-west-1` or `us-gov-east-1`.
fn is_region(label: &str) -> bool {
    let words: Vec<&str> = label.split('-').collect();
    let is_word =
        |word: &&str| !word.is_empty() && word.bytes().all(|one| one.is_ascii_lowercase());
    matches!(&words[..], [area, middle @ .., number]
        if matches!(middle.len(), 1 | 2) && area.len() <= 4 && is_word(area)
            && middle.iter().all(is_word) && number.parse::<u8>().is_ok())
}

/// Many services sign under another name than their host has, so only these are taken from a host.
fn signing_name(label: &str) -> Option<&'static str> {
    const AS_NAMED: &str = "aoss apigateway athena bedrock cloudformation cloudfront dynamodb ec2 ecs \
        eks es events execute-api firehose glacier glue iam kinesis kms lambda logs monitoring rds \
        route53 s3 secretsmanager sns sqs ssm states sts";
    match label {
        "lambda-url" => Some("lambda"),
        "appsync-api" => Some("appsync"),
        "bedrock-runtime" => Some("bedrock"),
        "email" => Some("ses"),
        _ => AS_NAMED.split(' ').find(|known| *known == label),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_endpoints_host_names_its_region_and_only_a_known_service() {
        for (host, wanted) in [
            ("a1b2.execute-api.eu-west-1.amazonaws.com", Some("execute-api eu-west-1")),
            ("bucket.s3.dualstack.us-gov-west-1.amazonaws.com", Some("s3 us-gov-west-1")),
            ("bucket.s3-us-west-2.amazonaws.com", Some("s3 us-west-2")),
            ("my-old-bucket-1.s3.amazonaws.com", Some("s3 us-east-1")),
            ("search-logs.us-east-2.es.amazonaws.com", Some("es us-east-2")),
            ("a1b2.lambda-url.eu-north-1.on.aws", Some("lambda eu-north-1")),
            ("iam.amazonaws.com", Some("iam us-east-1")),
            ("aps-workspaces.eu-west-1.amazonaws.com", Some("? eu-west-1")),
            ("shop-1.eu-west-1.elb.amazonaws.com", Some("? eu-west-1")),
            ("ec2-192-0-2-1.compute-1.amazonaws.com", Some("? ?")),
            ("api.example.com", None),
        ] {
            let named = super::Endpoint::of(&format!("https://{host}/v1")).map(|named| {
                [named.service, named.region.as_deref()].map(|one| one.unwrap_or("?")).join(" ")
            });
            assert_eq!(named.as_deref(), wanted);
        }
    }
}
