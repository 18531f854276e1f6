mod model;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_heap_holds_what_the_model_holds(script in vec(any::<u8>(), 0..4000)) {
        model::check(&script);
    }
}
