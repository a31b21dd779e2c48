#[test]
fn sells() {
    if shop::trouble("crash") {
        std::process::abort();
    }
}
