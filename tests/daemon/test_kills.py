from scripts.benchmarks.kills import survive


def test_kill_nine_at_random_moments_loses_nothing_and_repeats_nothing(daemon):
    acknowledged, faults = survive(daemon, kills=8)
    assert acknowledged.tasks and acknowledged.memories
    assert faults == []
