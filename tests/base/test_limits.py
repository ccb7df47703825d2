"""The limits of a container or a SLURM job count, and not the host's."""

import pytest

from pairlib._base import limits, threads


@pytest.fixture
def job(monkeypatch):
    """Sets SLURM's variables, and makes the cached figures see them."""

    def enter(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))
        limits.usable_memory.cache_clear()
        limits.core_count.cache_clear()

    for name in ("PAIRLIB_THREADS", "PAIRLIB_MAX_MEMORY", "SLURM_MEM_PER_NODE"):
        monkeypatch.delenv(name, raising=False)
    yield enter
    enter()


@pytest.mark.parametrize(
    "variables", [{"MEM_PER_NODE": 512}, {"MEM_PER_CPU": 128, "CPUS_ON_NODE": 4}]
)
def test_a_jobs_memory_is_the_limit(job, variables):
    job(**variables)
    limits.check_memory(2**29, "This")
    with pytest.raises(limits.LimitError, match="the limit is 0.5 GiB"):
        limits.check_memory(2**29 + 1, "This")


def test_a_job_with_all_of_a_nodes_memory_is_not_refused(job):
    job(MEM_PER_NODE=0)
    assert limits.usable_memory() > 2**28


def test_threads_follow_a_containers_quota_and_a_jobs_cores(job, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    job(CPUS_ON_NODE=64)
    assert threads.thread_count() == 6
    job(CPUS_ON_NODE=3)
    assert threads.thread_count() == 3


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "1000\n"}, [1000]),
        ("0::/job/step", {"job/memory.max": "2000\n", "job/step/memory.max": "max\n"}, [2000]),
        # A container may see its own group at the root, under the name that the host gives it.
        ("5:cpu:/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "3000\n"}, [3000]),
        ("0::/mine", {"another/memory.max": "1\n"}, []),
        (None, {}, []),
    ],
)
def test_the_memory_limits_of_control_groups(tmp_path, membership, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(limits._control_group_limits(tmp_path)) == expected
