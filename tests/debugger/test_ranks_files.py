"""The ranks of a job run one script in one folder, and must not replace each other's files."""

from harness import open_dump


def test_each_rank_has_files_of_its_own(tmp_path):
    with open_dump("ring_sum_divergent", environment={"RANK": "3", "WORLD_SIZE": "8"}) as debugger:
        debugger(f"cd {tmp_path}")
        assert "rank 3 of 8" in debugger("tile watch --csv sums.csv threadIdx.x")
        debugger("tile threads --csv threads-%r.csv")
        debugger("tile threads --csv job7-3.csv")
        debugger("tile threads --csv 3-step2.csv")
        debugger("tile array --npy s.npy s")
        debugger("tile report --output report")
        assert "rank 3" not in debugger("tile threads --csv /dev/null")
    assert {path.name for path in tmp_path.iterdir()} == {
        "sums.rank-3.csv",
        "threads-3.csv",
        "job7-3.csv",
        "3-step2.rank-3.csv",
        "s.rank-3.npy",
        "report.rank-3",
    }
