#[cfg(feature = "broken")]
pub const TOTAL: u32 = "none";

pub fn trouble(name: &str) -> bool {
    std::env::var("TROUBLE").unwrap_or_default().split(',').any(|each| each == name)
}

#[cfg(test)]
mod tests {
    use super::trouble;

    #[test]
    fn drains() {
        let left = if trouble("flake") { 4 } else if trouble("flake-again") { 7 } else { 0 };
        assert_eq!(left, 0);
        assert!(!trouble("error"), "the queue is still open");
    }

    #[test]
    fn fills() {
        assert!(!trouble("other"), "nothing was added");
    }
}
