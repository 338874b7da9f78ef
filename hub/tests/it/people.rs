//! People who use an agent as themselves.

use serde_json::json;

use crate::support::people::{Browser, Company};
use crate::support::*;

#[tokio::test]
async fn a_person_signs_in_calls_and_signs_their_client_out() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &["GET /a a"]).await;
    let (agent, company) = (admin.agent_with_all().await, Company::of(&admin).await);
    company.describe("ada", json!({"groups": ["sales"]}));
    company.open(&agent).await;
    let (mut ada, mut bob) =
        (company.sign_in(&agent, "ada").await, company.sign_in(&agent, "bob").await);
    ada.refresh().await.unwrap();
    ada.agent.answer("a", json!({})).await;
    assert_eq!(company.person("ada").await["groups"], json!(["sales"]));

    let browser = Browser::of("ada");
    let page = browser.open(&company.sign_in_url).await;
    assert_says(&page.text, &agent.url);
    assert_says(browser.submit(&page, "name=\"end\"", &[]).await.text, "Notebook is signed out.");
    assert_eq!([ada.agent.status().await, bob.agent.status().await], [401, 200]);
    company.dismiss("bob");
    assert_eq!(bob.refresh().await, Err((400, "invalid_grant".to_owned())));
}
