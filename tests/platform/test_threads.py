from threadpoolctl import threadpool_info, threadpool_limits

from nextbatch.models.threads import one_thread


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_limits_hold_until_the_last_ends_and_then_give_back_the_users_own():
    with threadpool_limits(2, "blas"):
        ask, review = one_thread(), one_thread()
        ask.__enter__()
        review.__enter__()
        ask.__exit__(None, None, None)
        during = threads()
        review.__exit__(None, None, None)
        assert (during, threads()) == ({1}, {2})
