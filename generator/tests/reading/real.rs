//! Real documents, which are not ours to keep.

use std::env;

use crate::support::input;

#[test]
#[ignore = "needs real documents, whose paths TOOLSMITH_TEST_DOCUMENTS lists as PATH does"]
fn every_operation_is_a_tool_whose_schema_compiles() {
    for path in env::split_paths(&env::var_os("TOOLSMITH_TEST_DOCUMENTS").unwrap()) {
        let model = toolsmith::read(&path, None).unwrap();
        assert_eq!(model.skipped, [], "{}", path.display());
        for tool in model.api.tools.iter() {
            assert_eq!(input(tool)["additionalProperties"], false);
        }
    }
}
