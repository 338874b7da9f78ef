use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const WORDS: [&str; 14] = [
    "list",
    "order",
    "note",
    "add",
    "remove",
    "show",
    "salary",
    "salry",
    "salaryy",
    "paym",
    "web",
    "hook",
    "shipments",
    "payroll_list",
];
const NAMES: [&str; 5] = ["payroll_pay", "payroll_lst", "orders_delete", "order_get", "shipping"];

fn arguments() -> impl Strategy<Value = Value> {
    let query = || vec(select(&WORDS[..]), 0..4).prop_map(|words| words.join(" "));
    let service = select(&["orders", "payroll", "payrol"][..]);
    prop_oneof![
        3 => query().prop_map(|query| json!({"query": query})),
        1 => (query(), service).prop_map(|(query, service)| json!({"query": query, "service": service, "limit": 2})),
        1 => vec(select(&NAMES[..]), 1..3).prop_map(|names| json!({"names": names})),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_caller_is_told_what_a_server_with_only_its_tools_would_tell(
        shown in vec(any::<bool>(), OPERATIONS.len()),
        arguments in arguments(),
        name in select(&NAMES[..]),
    ) {
        let told = |api: Seen| (api.view().list(), api.ask(&arguments), api.run(Effect::Read, name));
        let own = tools().into_iter().zip(&shown).filter(|(_, shown)| **shown).map(|(tool, _)| tool);
        let own: Vec<_> = own.collect();
        let caller = Caller::new("some").operations(own.iter().map(|tool| tool.name.as_str()));
        let among_all = Seen(Seen::all_of(tools()).0, Principal::new(caller));
        let all = Seen::all_of(tools()).0.tools().to_vec();
        let index = Arc::new(crate::search::ToolIndex::deferred(all.clone()));
        // Every other tool is a copy, as a pinned one is.
        let copied = |(tool, at): (Tool, usize)| (if at % 2 == 0 { tool.open_to_all() } else { tool }, at);
        let placed = all.into_iter().zip(0..).filter(|(_, at)| shown[*at]).map(copied);
        let sharing = CatalogBuilder::of_api(&Api::EMPTY).search_above(0).indexed_tools(&index, placed);
        let sharing = Seen(sharing.build().unwrap(), Principal::new(Caller::unrestricted()));
        let alone = told(Seen::all_of(own));
        prop_assert_eq!(&told(among_all), &alone);
        prop_assert_eq!(&told(sharing), &alone);
    }

    #[test]
    fn a_damaged_index_causes_no_panic(
        damage in vec(any::<(Index, u8)>(), 0..200),
        length in any::<Option<Index>>(),
        arguments in arguments(),
    ) {
        let mut bytes = index::build(&tools()).to_vec();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        bytes.truncate(length.map_or(usize::MAX, |length| length.index(bytes.len())));
        let api = Seen::indexed(bytes.into(), tools());
        let _ = api.ask(&arguments);
    }

    #[test]
    fn a_tool_of_any_text_is_found_by_its_name(text in "\\PC{0,200}") {
        let input = json!({"properties": {&text: {"description": text, "enum": [text]}}});
        let tool = Definition {
            description: text.as_str().into(),
            endpoint: format!("GET {text}").into(),
            input_schema: (&input).into(),
            ..Definition::EMPTY.name("zebra")
        };
        let api = Seen::all_of(vec![tool]);
        let found = api.ask(&json!({"query": format!("{text} zebra")})).unwrap();
        prop_assert_eq!(&serde_json::from_str::<Value>(&found).unwrap()["tools"][0]["name"], "zebra");
    }
}
