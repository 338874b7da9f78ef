//! What a tool's method and name say that it does.

use toolsmith_runtime::Effect::{self, Delete, Read, Write};
use toolsmith_runtime::tables::Definition;

use crate::support::*;

fn definition(operation: &str, members: &str) -> Definition {
    let (method, path) = operation.split_once(' ').unwrap();
    let model = read(&format!("paths: {{'{path}': {{{method}: {{{members}}}}}}}"));
    model.api.tools[0].definition.clone()
}

fn effect(operation: &str, id: &str) -> Effect {
    let members = if id.is_empty() { String::new() } else { format!("operationId: {id}") };
    definition(operation, &members).effect
}

#[test]
fn a_verb_makes_the_effect_stronger() {
    for (operation, id, wanted) in [
        ("get /users/{id}/delete", "", Delete),
        ("get /users/{id}/delete", "getUsersId", Delete),
        ("get /users/{id}/delete/", "users_delete_retrieve", Delete),
        ("get /users/remove/{id}.json", "userAction", Delete),
        ("get /deleteUser.php", "", Delete),
        ("get /a", "auth.revoke", Delete),
        ("get /a", "deleteList", Delete),
        ("get /a", "getOrCreateToken", Write),
        ("get /logout", "postLogout", Write),
        ("get /vms/{id}/start", "vms_start_retrieve", Write),
        ("post /a", "bulk_delete_flows", Delete),
        ("post /a", "ImagePrune", Delete),
        ("post /a", "saved_search_delete", Delete),
        ("post /a", "ScaleSet_DeleteInstances", Delete),
        ("post /a", "findOneAndDelete", Delete),
        ("post /v1/{name}:batchDelete", "batch", Delete),
        ("put /trash/purge", "updateTrash", Delete),
    ] {
        assert_eq!(effect(operation, id), wanted, "{operation} {id}");
    }
}

#[test]
fn a_noun_changes_nothing_and_no_name_makes_it_weaker() {
    for (operation, id, wanted) in [
        ("get /delete-protection", "getDeleteProtection", Read),
        ("get /soft-delete", "getSoftDelete", Read),
        ("get /a", "listPendingDelete", Read),
        ("get /a", "ScaleSet_List", Read),
        ("get /a", "update.list", Read),
        ("get /system/update", "system_update_status", Read),
        ("get /prune", "preview_prune", Read),
        ("get /archive/{id}", "", Read),
        ("get /a", "upload_list", Read),
        ("get /a", "dropOffPoints", Read),
        ("put /soft-delete", "updateSoftDelete", Write),
        ("post /remove-token", "create-remove-token", Write),
        ("post /search", "searchPets", Write),
        ("delete /a", "getPet", Delete),
    ] {
        assert_eq!(effect(operation, id), wanted, "{operation} {id}");
    }
    assert_eq!(definition("get /delete", "operationId: purge, x-mcp: {effect: read}").effect, Read);
}

#[test]
fn only_a_create_says_that_it_destroys_nothing() {
    for (operation, members, wanted) in [
        ("post /a", "operationId: createPet", Some(false)),
        ("post /a", "operationId: mailing_list_add", Some(false)),
        ("post /a", "operationId: PostPets, summary: Creates a pet", Some(false)),
        ("post /a", "operationId: PostPetsId, summary: Updates a pet", None),
        ("post /a", "operationId: createOrUpdatePet", None),
        ("post /a", "operationId: createPet, summary: Create or replace a pet", None),
        ("post /a/{id}/cancel", "operationId: a_cancel_create", None),
        ("post /a", "operationId: uploadFile", None),
        ("post /a", "operationId: refund", None),
        ("put /a", "operationId: createPet", None),
        ("put /a", "x-mcp: {destructive: false}", Some(false)),
        ("post /a", "operationId: createPet, x-mcp: {destructive: true}", Some(true)),
    ] {
        let definition = definition(operation, members);
        let hint = definition.to_json()["annotations"]["destructiveHint"].as_bool();
        assert_eq!((definition.effect, hint), (Write, wanted), "{operation} {members}");
    }
}

#[test]
fn a_get_is_no_read_if_its_name_or_its_words_say_that_it_changes_something() {
    for (id, members, wanted) in [
        ("changePassword", "", Write),
        ("star", "", Write),
        ("dropDatabase", "", Delete),
        ("lockAccount", "summary: Lock account", Write),
        ("refreshFeeds", "summary: Has the server look for new episodes", Write),
        ("playback", "description: Registers that a track was played.", Write),
        ("episode", "summary: Requests the server to start a download", Write),
        ("scrobble", "summary: Scrobbles a track", Write),
        ("getCart", "summary: Deletes the cart", Delete),
        ("tidy", "description: This endpoint will remove all drafts.", Delete),
        ("getMail", "summary: Returns the next message and marks it as read", Write),
        ("getJob", "description: Returns a job. It also removes the job from the queue.", Delete),
        ("refreshStatus", "", Read),
        ("changeLog", "", Read),
        ("getPost", "summary: Get one post, description: Also follows a relation.", Read),
        ("star", "summary: Returns who gave a star", Read),
        ("getChanges", "summary: Updates since a date", Read),
        ("getUpdateSchedule", "summary: Update schedule", Read),
        ("listKeys", "description: List the keys. Create a key first.", Read),
        ("getApp", "description: Enables a user to find the app.", Read),
        ("getSpec", "description: Gets it. This endpoint follows the standard.", Read),
        ("orders", "summary: Lists orders to approve or reject", Read),
        ("health", "summary: The health of the server", Read),
        ("price", "summary: Calculates the price", Read),
    ] {
        let found = definition("get /a", &format!("operationId: {id}, {members}")).effect;
        assert_eq!(found, wanted, "{id} {members}");
    }
    assert_eq!(effect("get /tracks/{id}/star", ""), Write);
    assert_eq!(definition("post /a", "operationId: kick, summary: Removes a user").effect, Delete);
}
