package gearstest

// Replay stands for GEARSTEST_SEED, which would reach tests that run in parallel.
func Replay(seed string) Option { return func(s *settings) { s.seed = seed } }
