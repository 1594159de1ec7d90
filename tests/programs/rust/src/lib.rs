pub fn price(prices: &[u32], item: usize) -> u32 {
    prices[item]
}

#[cfg(feature = "broken")]
pub fn label(count: u32) -> String {
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_sum() {
        assert_eq!(price(&[2], 0) * 2, 5);
    }

    #[test]
    fn bad_parse() -> Result<(), std::num::ParseIntError> {
        "x".parse::<u32>().map(drop)
    }

    #[test]
    #[should_panic]
    fn bad_calm() {}

    #[test]
    #[should_panic(expected = "out of bounds")]
    fn good_rejects_unknown_item() {
        price(&[], 0);
    }
}
